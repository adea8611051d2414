package worker

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/punctual/punctual/cmd/punctual/internal/worker/process"
	"github.com/punctual/punctual/cmd/punctual/internal/workerfile"
	"github.com/punctual/punctual/jobs/xxl"
)

// prepare builds a handler's command, and fails if its user, folder or program is
// missing. Folder is the worker file's.
func prepare(handler workerfile.Handler, folder string, run xxl.Run) (process.Command, error) {
	command := process.Command{Args: handler.Command.Args, Stdin: handler.Stdin}
	if script := handler.Command.Script; script != "" {
		command.Args = []string{cmp.Or(handler.Shell, defaultShell), "-c", script}
	}
	identity, variables, err := startingPoint(handler.Context)
	if err != nil {
		return command, err
	}
	command.As = identity

	workersHome, _ := os.UserHomeDir() // Windows has no HOME
	home := cmp.Or(handler.Env["HOME"], valueIn(variables, "HOME"), workersHome)
	command.Dir = workingDir(handler.Dir, folder, home)
	// With "/." the call also fails for a file, and for a folder that the worker may not enter.
	if _, err := os.Stat(command.Dir + "/."); err != nil {
		return command, fmt.Errorf("dir: %w", err)
	}

	variables = append(variables, "PWD="+command.Dir)
	for name, value := range handler.Env {
		variables = append(variables, name+"="+value)
	}
	for name, value := range factsOf(run) {
		variables = append(variables, ownPrefix+name+"="+value)
	}
	if strings.ContainsRune(run.Params, 0) {
		return command, errors.New("the parameters hold a NUL character, which a variable cannot")
	}
	variables = append(variables, ownPrefix+"PARAMS="+run.Params)
	command.Env = (&exec.Cmd{Env: variables}).Environ() // keeps the last value of each name

	command.Path, err = findProgram(command.Args[0], command.Dir, valueIn(variables, "PATH"))
	return command, err
}

// startingPoint returns as whom a command runs, and the variables to which the
// handler's own are added. The identity is nil for the worker's own user.
func startingPoint(context workerfile.Context) (identity *process.Identity, variables []string, err error) {
	var account *user.User
	switch {
	case context.User != "":
		if account, err = user.Lookup(context.User); err == nil {
			identity, err = identityOf(account)
		}
	case context.BaseEnv == workerfile.CronEnv:
		account, err = user.Current()
	default:
		return nil, workerVariables(), nil
	}
	switch {
	case err != nil:
	case context.BaseEnv == workerfile.CronEnv:
		variables, err = cronVariables(account)
	case identity != nil:
		// The worker's other variables may hold secrets that this user should not see.
		variables = append(accountVariables(account), "PATH="+os.Getenv("PATH"))
	default:
		variables = append(workerVariables(), accountVariables(account)...)
	}
	return identity, variables, err
}

func workingDir(dir, folder, home string) string {
	if dir == "~" {
		if _, err := os.Stat(home); err != nil {
			return "/" // many system accounts have no home folder, and a login starts them here too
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
