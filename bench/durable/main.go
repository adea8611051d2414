// Command durable measures durable jobs with default settings and history on,
// beside real Quartz, River and DBOS, and prints Markdown tables.
//
//	go run ./durable                          # everything, at 100,000 jobs and 1M runs
//	go run ./durable -only scale -jobs 1000000 # 1M jobs and 10M runs; takes minutes
//	go run ./durable -only requests -rows lateness -waiting 10000000
//	go run ./durable -only shapes -rows keys -columns PostgreSQL -history 0
//
// It needs Debian's postgresql and, for Quartz, default-jdk-headless,
// libquartz2-java, libpostgresql-jdbc-java and libhikaricp-java.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/punctual/punctual/bench/internal/cpuprofile"
	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
)

var (
	only    = flag.String("only", "burst,quartz,lateness,requests,shapes,limits,scale", "the parts to run")
	stored  = flag.Int("jobs", 100_000, "stored jobs in the scale part, with ten runs each")
	profile = flag.String("cpuprofile", "", "a file to write a CPU profile to")
	ctx     = context.Background()
)

// A database makes empty stores of one kind.
type database struct {
	name, driver string
	newTarget    func() (string, error)
}

func main() {
	flag.Parse()
	if err := measure(); err != nil {
		log.Fatal(err)
	}
}

func wanted(part string) bool { return strings.Contains(*only, part) }

func measure() (err error) {
	server, err := pgtest.New()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	dir, err := os.MkdirTemp("", "durable")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	stopProfile, err := cpuprofile.Start(*profile)
	if err != nil {
		return err
	}
	defer stopProfile()
	files := 0
	databases := []database{
		{"PostgreSQL", "pgx", server.NewDatabase},
		{"SQLite", "sqlite", func() (string, error) { files++; return filepath.Join(dir, fmt.Sprint(files, ".db")), nil }},
	}
	if wanted("burst") {
		err = printBursts(server, databases, dir)
	}
	if err == nil && wanted("lateness") {
		err = printLateness(databases)
	}
	if err == nil && wanted("requests") {
		err = printRequests(databases[0], databases[1])
	}
	if err == nil && wanted("shapes") {
		err = printShapes(databases[0], databases[1])
	}
	if err == nil && wanted("limits") {
		err = printLimits(databases[0], databases[1])
	}
	if err == nil && wanted("scale") {
		err = printScale(databases)
	}
	return err
}

// with calls use with a scheduler on a new store.
func (d database) with(use func(s *jobs.Scheduler, target string) error) error {
	target, err := d.newTarget()
	if err != nil {
		return err
	}
	store, err := sqlstore.Open(ctx, target)
	if err != nil {
		return err
	}
	return errors.Join(use(jobs.NewScheduler(store), target), store.Close())
}

// runUntil runs s until wait returns, and then until its outcomes are stored.
func runUntil(s *jobs.Scheduler, wait func()) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	go func() { wait(); stop() }()
	return s.Run(running)
}
