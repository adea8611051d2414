package worker

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/punctual/punctual/cmd/punctual/internal/workerfile"
	"github.com/punctual/punctual/jobs/xxl"
)

const ownPrefix = "PUNCTUAL_"

// prepare builds a handler's command. Folder is the worker file's.
func prepare(handler workerfile.Handler, folder string, run xxl.Run) (*exec.Cmd, error) {
	// The worker's own settings hold tokens and database passwords.
	cmd := &exec.Cmd{Env: slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(strings.ToUpper(variable), ownPrefix)
	})}
	home, _ := os.UserHomeDir()
	if handler.User != "" {
		account, err := user.Lookup(handler.User)
		if err != nil {
			return nil, err
		}
		if err := runAs(cmd, account); err != nil {
			return nil, err
		}
		home = account.HomeDir
	}
	cmd.Dir = workingDir(handler.Dir, folder, cmp.Or(handler.Env["HOME"], home))
	if _, err := os.Stat(cmd.Dir); err != nil {
		return nil, fmt.Errorf("dir: %w", err)
	}

	// Of two variables with one name, the later counts.
	cmd.Env = append(cmd.Env, "PWD="+cmd.Dir)
	for name, value := range handler.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	for name, value := range factsOf(run) {
		cmd.Env = append(cmd.Env, ownPrefix+name+"="+value)
	}
	cmd.Env = append(cmd.Env, ownPrefix+"PARAMS="+run.Params)

	cmd.Args = handler.Command.Args
	if script := handler.Command.Script; script != "" {
		cmd.Args = []string{cmp.Or(handler.Shell, defaultShell), "-c", script}
	}
	var err error
	cmd.Path, err = findProgram(cmd.Args[0], cmd.Dir, handler.Env["PATH"])
	return cmd, err
}

func workingDir(dir, folder, home string) string {
	if dir == "~" {
		if _, err := os.Stat(home); err != nil {
			return "/" // as at a login; many system accounts have no home
		}
		return home
	}
	if rest, inHome := strings.CutPrefix(dir, "~/"); inHome {
		return filepath.Join(home, rest)
	}
	return within(folder, dir)
}

func within(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// findProgram looks for a program where the command's own shell would. An empty
// searchPath means the worker's.
func findProgram(name, dir, searchPath string) (string, error) {
	if filepath.Base(name) != name {
		return exec.LookPath(within(dir, name))
	}
	if searchPath == "" {
		return exec.LookPath(name)
	}
	for _, folder := range filepath.SplitList(searchPath) {
		if path, err := exec.LookPath(filepath.Join(within(dir, folder), name)); err == nil {
			return path, nil
		}
	}
	return "", &exec.Error{Name: name, Err: exec.ErrNotFound}
}
