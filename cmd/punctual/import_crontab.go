package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/cmd/punctual/internal/imports"
	"github.com/punctual/punctual/cmd/punctual/internal/imports/crontab"
	"github.com/punctual/punctual/cmd/punctual/internal/settings"
	"github.com/punctual/punctual/internal/document"
)

type crontabFlags struct {
	crontab.Options
	out, zone string
	force     bool
}

func newImportCrontabCommand() *cobra.Command {
	var f crontabFlags
	cmd := &cobra.Command{
		Use:   "crontab FILE --out DIR",
		Short: "Write a crontab as a job file and a worker file",
		Long: `Write a crontab, or standard input for "-", as DIR/jobs.yaml and DIR/worker.yaml.

What cannot be carried over is listed on standard error, and at the top of jobs.yaml.`,
		Example: `  crontab -l | punctual import crontab - --out cron
  punctual import crontab /etc/cron.d/backups --out backups`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.out, "out", "", "the `folder` to write to")
	flags.StringVar(&f.App, "app", "", "the `name` of the jobs' app (default: this machine's, and the file's)")
	flags.StringVar(&f.zone, "zone", "", "the time `zone` in which cron ran (default: this machine's)")
	flags.StringVar(&f.User, "user", "", "run the commands as this `user` (default: as the worker's)")
	flags.BoolFunc("system", "a user follows each schedule, as in /etc/crontab (default: told by the path and the lines)", func(text string) error {
		system, err := strconv.ParseBool(text)
		f.System = &system
		return err
	})
	flags.BoolVar(&f.force, "force", false, "replace files that are already there")
	return cmd
}

func (f crontabFlags) run(cmd *cobra.Command, path string) (err error) {
	if f.out == "" {
		return errors.New("name a folder for jobs.yaml and worker.yaml with --out")
	}
	if f.Zone, err = zoneForJobs(f.zone); err != nil {
		return err
	}
	var text []byte
	err = settings.ReadInput(cmd, path, func(name string, input io.Reader) error {
		if text, err = document.Load(input); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if bytes.ContainsRune(text, 0) {
			return fmt.Errorf("%s is not text: save it as UTF-8", name)
		}
		return nil
	})
	if err != nil {
		return err
	}
	f.learnFrom(path)
	result, err := crontab.Import(string(text), f.Options)
	if err != nil {
		return err
	}
	if err := reportImport(cmd, result.Result); err != nil {
		return err
	}
	jobsPath, workerPath := filepath.Join(f.out, "jobs.yaml"), filepath.Join(f.out, "worker.yaml")
	if err := f.write(result, jobsPath, workerPath); err != nil {
		return err
	}
	cmd.Printf(`Wrote %s and %s, for the app %s in the zone %s.
Unlike cron, a job does not start while its last run goes on. Next:
  punctual worker --check --config %[2]s
  punctual serve --worker %[2]s
  take the lines out of the crontab, or they will run twice
  punctual jobs apply %[1]s
`, jobsPath, workerPath, f.App, f.Zone)
	return nil
}

// learnFrom fills in what cron knows from where a crontab lies.
func (f *crontabFlags) learnFrom(path string) {
	f.Now = time.Now()
	absolute, _ := filepath.Abs(path) // at worst, nothing is learned
	folder, name := filepath.Split(filepath.ToSlash(absolute))
	switch {
	case path == "-":
		name = f.User
		if me, err := user.Current(); err == nil {
			name = cmp.Or(name, me.Username)
		}
	case strings.Contains(folder, "/spool/cron/"):
		f.User = cmp.Or(f.User, name)
	case f.System == nil && (strings.HasSuffix(folder, "/cron.d/") || strings.HasSuffix(folder+name, "/etc/crontab")):
		f.System = new(true)
	}
	// The app tells this crontab's worker from all others, so that no command runs on the wrong machine.
	host, _ := os.Hostname()
	host, _, _ = strings.Cut(host, ".")
	f.App = cmp.Or(imports.Clip(f.App, 120), strings.Trim(crontab.Slug(host)+"-"+crontab.Slug(strings.TrimSuffix(name, ".txt")), "-"), "cron")
}

// write writes both files or, if one is in the way, neither.
func (f crontabFlags) write(result crontab.Result, jobsPath, workerPath string) error {
	for _, path := range []string{jobsPath, workerPath} {
		if _, err := os.Lstat(path); err == nil && !f.force {
			return fmt.Errorf("%s is already there: give another --out, or --force to replace it", path)
		}
	}
	var jobsText bytes.Buffer
	workerText, err := document.ToYAML(result.Worker)
	if err := cmp.Or(err, result.Write(&jobsText), os.MkdirAll(f.out, 0o755)); err != nil {
		return err
	}
	// Commands and variables often hold passwords.
	return errors.Join(os.WriteFile(workerPath, workerText, 0o600), os.WriteFile(jobsPath, jobsText.Bytes(), 0o644))
}
