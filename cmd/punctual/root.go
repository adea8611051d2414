package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/cmd/punctual/internal/manage"
	"github.com/punctual/punctual/cmd/punctual/internal/settings"
)

// run executes a command line and returns its exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	log := new(settings.Log)
	root := newRootCommand(log)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return 0
	case log.JSON:
		log.To(stderr).Error("punctual failed", "error", err)
	default:
		_, _ = fmt.Fprintln(stderr, "punctual:", err)
	}
	return 1
}

func newRootCommand(log *settings.Log) *cobra.Command {
	root := &cobra.Command{
		Use:   "punctual",
		Short: "A scheduler that is never early, never runs twice and never dies of one bad task",
		Long: `A scheduler that is never early, never runs twice and never dies of one bad task.

Every flag can be a variable. Settings have the short ones that their help shows,
such as PUNCTUAL_DB; the others include the command, as in PUNCTUAL_NEXT_ZONE.
For a token, a database or a webhook, VARIABLE_FILE names a file that holds it.`,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return settings.FillFlags(cmd) },
	}
	root.AddCommand(
		newNextCommand(),
		newServeCommand(log),
		newWorkerCommand(log),
		manage.NewCommand(),
		newImportCommand(),
		newBackupCommand(),
		newRestoreCommand(),
		newResetPasswordCommand(),
	)
	showUsageOnWrongArguments(root)
	return root
}

// showUsageOnWrongArguments adds a command's form to a complaint such as "accepts 1 arg(s)".
func showUsageOnWrongArguments(parent *cobra.Command) {
	for _, child := range parent.Commands() {
		showUsageOnWrongArguments(child)
		check := child.Args
		if check == nil {
			continue
		}
		child.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return fmt.Errorf("%w (usage: %s)", err, cmd.UseLine())
			}
			return nil
		}
	}
}
