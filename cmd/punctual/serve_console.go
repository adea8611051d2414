package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/console"
)

// showFirstPassword creates the administrator on the first start.
func showFirstPassword(ctx context.Context, out io.Writer, pages *console.Console) error {
	password, err := pages.EnsureAdmin(ctx)
	if password != "" {
		_, _ = fmt.Fprintf(out, "Generated, and shown only now: sign in as admin with the password %s\n", password)
	}
	return err
}

func newResetPasswordCommand() *cobra.Command {
	var db database
	cmd := &cobra.Command{
		Use:   "reset-password [USER]",
		Short: "Give a user of the console a new password",
		Long: `Give a user of the console a new password, print it, and sign the user out everywhere.

USER is admin unless given, and admin is created again if it was deleted. This
works on the database, so the center may be running or not.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := append(args, "admin")[0]
			store, err := db.openExisting(cmd.Context())
			if err != nil {
				return err
			}
			defer store.Close()
			password, err := console.New(jobs.NewScheduler(store)).ResetPassword(cmd.Context(), name)
			if err != nil {
				return err
			}
			cmd.Printf("Sign in as %s with the password %s\n", name, password)
			return nil
		},
	}
	db.addTo(cmd.Flags())
	return cmd
}
