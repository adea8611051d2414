// Package settings reads what an operator gives the command from outside:
// variables, files of secrets, durations and the form of the log.
package settings

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Keys of a flag's annotations.
const (
	sharedKey = "shared"
	secretKey = "secret"
)

// Share marks the flags declared so far as settings that all commands share. Their
// variables leave out the command's name, so that --db is PUNCTUAL_DB everywhere.
// It also adds each variable to its flag's help.
func Share(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Annotations[sharedKey] == nil {
			variable := variableName("punctual " + flag.Name)
			_ = flags.SetAnnotation(flag.Name, sharedKey, []string{variable})
			flag.Usage += " [$" + variable + "]"
		}
	})
}

// MarkSecret lets a flag's value come from the file that VARIABLE_FILE names.
func MarkSecret(flags *pflag.FlagSet, name string) {
	_ = flags.SetAnnotation(name, secretKey, []string{"true"})
}

// FillFlags sets each flag that the command line leaves out from its variable.
func FillFlags(cmd *cobra.Command) error {
	var problems error
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Annotations[cobra.FlagSetByCobraAnnotation] != nil { // --help and --version
			return
		}
		shared := flag.Annotations[sharedKey]
		switch {
		case shared == nil && !flag.Changed:
			// The variable has the command's name in it, as in PUNCTUAL_JOBS_APPLY_PRUNE,
			// so it cannot set a flag of the same name in another command.
			problems = errors.Join(problems, fill(flag, variableName(cmd.CommandPath()+" "+flag.Name)))
		case shared != nil && (!flag.Changed || flag.Value.String() == ""): // an empty value, as from --db "$UNSET", counts as left out
			problems = errors.Join(problems, fill(flag, shared[0]))
		}
	})
	return problems
}

func variableName(words string) string {
	return strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToUpper(words))
}

func fill(flag *pflag.Flag, variable string) error {
	value := os.Getenv(variable)
	if flag.Annotations[secretKey] != nil {
		var err error
		if value, err = lookupSecret(variable); err != nil {
			return err
		}
	}
	value = strings.TrimSpace(value)
	if value == "" {
		return nil
	}
	if err := flag.Value.Set(value); err != nil {
		return fmt.Errorf("%s: %w", variable, err)
	}
	return nil
}

// lookupSecret returns a variable, or the trimmed text of the file that
// NAME_FILE names. It is empty if neither is set.
func lookupSecret(name string) (string, error) {
	value := os.Getenv(name)
	path := strings.TrimSpace(os.Getenv(name + "_FILE"))
	switch {
	case path == "":
		return value, nil
	case value != "":
		return "", fmt.Errorf("%s and %[1]s_FILE are both set; keep one", name)
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return "", fmt.Errorf("%s_FILE: %w", name, err)
	}
	value = strings.TrimSpace(string(data))
	if value == "" { // taken as unset, an empty file would silently change a token or the database
		return "", fmt.Errorf("%s_FILE: %s is empty", name, path)
	}
	return value, nil
}
