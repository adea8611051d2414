package worker

import (
	"errors"
	"io/fs"
	"os"
	"os/user"
	"slices"
	"strings"
)

const ownPrefix = "PUNCTUAL_"

// workerVariables are the worker's own, less its settings, which hold tokens and
// database passwords.
func workerVariables() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(strings.ToUpper(variable), ownPrefix)
	})
}

func accountVariables(account *user.User) []string {
	return []string{"HOME=" + account.HomeDir, "USER=" + account.Username, "LOGNAME=" + account.Username}
}

// machineVariableFiles are those that cron has pam_env read before each command.
var machineVariableFiles = []string{"/etc/environment", "/etc/default/locale"}

// cronVariables are those that cron gives to an account's commands. Of two with
// one name, the later counts.
func cronVariables(account *user.User) ([]string, error) {
	variables := []string{"PATH=/usr/bin:/bin"}
	for _, path := range machineVariableFiles {
		text, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		variables = append(variables, parseVariableFile(string(text))...)
	}
	variables = append(variables, "SHELL=/bin/sh")
	return append(variables, accountVariables(account)...), nil
}

// parseVariableFile reads NAME=value lines as pam_env does, which is not as a shell
// does: $NAME stays as it is, and # starts a comment even inside quotes.
func parseVariableFile(text string) (variables []string) {
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\\\n", ""), "\n") {
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimPrefix(strings.TrimLeft(line, " \t"), "export ")
		name, value, found := strings.Cut(line, "=")
		if !found || name == "" || strings.ContainsAny(name, " \t") {
			continue
		}
		if startsWithQuote(value) {
			value = value[1:]
			if last := len(value) - 1; last >= 0 && startsWithQuote(value[last:]) {
				value = value[:last]
			}
		}
		variables = append(variables, name+"="+value)
	}
	return variables
}

func startsWithQuote(text string) bool { return strings.IndexAny(text, `"'`) == 0 }

// valueIn returns the last value that a list of NAME=value gives to a name.
func valueIn(variables []string, name string) string {
	for _, variable := range slices.Backward(variables) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}
