package main

import (
	"archive/zip"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/punctual/punctual/internal/pgtest"
)

//go:embed QuartzBurst.java
var quartzSource []byte

// quartzBurst gives Quartz a batch and a pool that make it faster than its defaults do.
func quartzBurst(server *pgtest.Server, dir string) (rate float64, err error) {
	var jars []string
	for _, name := range []string{"quartz2", "postgresql", "HikariCP", "slf4j-api", "slf4j-nop", "c3p0"} {
		jars = append(jars, "/usr/share/java/"+name+".jar")
	}
	jar, err := zip.OpenReader(jars[0])
	if err != nil {
		return 0, err
	}
	defer jar.Close()
	tables, err := fs.ReadFile(jar, "org/quartz/impl/jdbcjobstore/tables_postgres.sql")
	if err != nil {
		return 0, err
	}
	source := filepath.Join(dir, "QuartzBurst.java")
	err = errors.Join(
		os.WriteFile(source, quartzSource, 0o600),
		server.Exec("postgres", "CREATE DATABASE quartz"),
		server.Exec("quartz", string(tables)))
	if err != nil {
		return 0, err
	}
	// Quartz cannot load a job's class from a file that is run as source.
	classPath := strings.Join(append(jars, dir), ":")
	if output, err := exec.Command("javac", "-cp", classPath, source).CombinedOutput(); err != nil {
		return 0, fmt.Errorf("javac: %w\n%s", err, output)
	}
	limited, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	java := exec.CommandContext(limited, "java", "-cp", classPath, "-Dorg.terracotta.quartz.skipUpdateCheck=true", "QuartzBurst",
		fmt.Sprintf("jdbc:postgresql://127.0.0.1:%d/quartz", server.Port), fmt.Sprint(quartzJobs), "50", "50")
	java.Env, java.Stderr = append(os.Environ(), "PGPASSWORD="+server.Password), os.Stderr
	output, err := java.Output()
	if err != nil {
		return 0, err
	}
	var result struct{ FiresPerSecond float64 }
	err = json.Unmarshal(output, &result)
	return result.FiresPerSecond, err
}
