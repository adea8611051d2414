package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/cmd/punctual/internal/imports"
	"github.com/punctual/punctual/cmd/punctual/internal/imports/crontab"
)

// maxAppName leaves room in a job's name for the name of its command.
const maxAppName = 120

type crontabFlags struct {
	crontab.Options
	out, zone string
	force     bool
}

func newImportCrontabCommand() *cobra.Command {
	var f crontabFlags
	cmd := &cobra.Command{
		Use:   "crontab PATH... --out DIR",
		Short: "Write crontabs as a job file and a worker file",
		Long: `Write crontabs as DIR/jobs.yaml and DIR/worker.yaml.

A PATH is a crontab, a folder of them, or "-" for standard input. In /etc/crontab,
cron.d and the users' spool, only the files and lines that cron runs are imported.
What is not carried over is listed on standard error, and at the top of jobs.yaml.`,
		Example: `  crontab -l | punctual import crontab - --out cron
  punctual import crontab /etc/crontab /etc/cron.d /var/spool/cron --out cron`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error { return f.run(cmd, paths) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "the `folder` to write to")
	flags.StringVar(&f.App, "app", "", "the `name` of the jobs' app (default: this machine's, and the file's)")
	flags.StringVar(&f.zone, "zone", "", "the time `zone` in which cron ran (default: this machine's)")
	flags.Func("cron", "which `cron` ran them, debian or cronie (default: this machine's)", func(name string) (err error) {
		f.Cron, err = crontab.ParseCron(name)
		return err
	})
	flags.StringVar(&f.User, "user", "", "the `user` of a crontab that names none (default: the worker's)")
	flags.BoolFunc("system", "a user follows each schedule, as in /etc/crontab (default: told by the path and the lines)", func(text string) error {
		system, err := strconv.ParseBool(text)
		f.System = &system
		return err
	})
	flags.BoolVar(&f.force, "force", false, "replace files that are already there")
	return cmd
}

func (f crontabFlags) run(cmd *cobra.Command, paths []string) (err error) {
	if f.out == "" {
		return errors.New("name a folder for jobs.yaml and worker.yaml with --out")
	}
	jobsPath, workerPath := filepath.Join(f.out, "jobs.yaml"), filepath.Join(f.out, "worker.yaml")
	for _, path := range []string{jobsPath, workerPath} {
		if _, err := os.Lstat(path); err == nil && !f.force {
			return fmt.Errorf("%s is already there: give another --out, or --force to replace it", path)
		}
	}
	if f.Zone, err = zoneForJobs(f.zone); err != nil {
		return err
	}
	f.Now = time.Now()
	f.App = cmp.Or(imports.Clip(f.App, maxAppName), f.defaultApp(paths))

	files, err := f.read(cmd, paths)
	if err != nil {
		return err
	}
	result, err := crontab.Import(files, f.Options)
	if err != nil {
		return err
	}
	if len(result.Jobs) > 0 {
		if err := writeImport(result, jobsPath, workerPath); err != nil {
			return err
		}
	}
	if err := reportImport(cmd, result.Result); err != nil {
		return err
	}
	cmd.Printf(`Wrote %s and %s, for the app %s in the zone %s. Next:
  punctual worker --check --config %[2]s
  punctual serve --worker %[2]s
  take the lines out of cron, or they will run twice
  punctual jobs apply %[1]s
`, jobsPath, workerPath, f.App, f.Zone)
	if result.NamesUsers() {
		cmd.Println("To run commands as other users than its own, the worker must be root.")
	}
	return nil
}

// read reads the crontabs at paths, and standard input if one of them is "-".
func (f crontabFlags) read(cmd *cobra.Command, paths []string) ([]crontab.File, error) {
	onDisk := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == "-" })
	files, err := crontab.ReadPaths(onDisk, f.Options)
	if err != nil || len(onDisk) == len(paths) {
		return files, err
	}
	piped, err := crontab.ReadLoose("standard input", cmd.InOrStdin())
	return append(files, piped), err
}

// defaultApp joins the machine's name and the crontab's. Workers of one app share its
// jobs, so with a name that another machine could have, a command might run there.
func (f crontabFlags) defaultApp(paths []string) string {
	name := strings.TrimSuffix(filepath.Base(paths[0]), ".txt")
	switch {
	case len(paths) > 1:
		name = "cron"
	case name == "-":
		name = f.User
		if me, err := user.Current(); err == nil {
			name = cmp.Or(name, me.Username)
		}
	}
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	return cmp.Or(strings.Trim(crontab.Slug(host)+"-"+crontab.Slug(name), "-"), "cron")
}

// writeImport writes neither file unless both have their text.
func writeImport(result crontab.Result, jobsPath, workerPath string) error {
	workerText, err := result.WorkerText()
	if err != nil {
		return err
	}
	var jobsText bytes.Buffer
	if err := result.Write(&jobsText); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(workerPath), 0o755); err != nil {
		return err
	}
	// Only its owner may read the worker file, since commands and variables often hold passwords.
	return errors.Join(os.WriteFile(workerPath, workerText, 0o600), os.WriteFile(jobsPath, jobsText.Bytes(), 0o644))
}
