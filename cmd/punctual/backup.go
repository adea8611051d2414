package main

import (
	"github.com/spf13/cobra"

	"github.com/punctual/punctual/jobs/sqlstore"
)

func newBackupCommand() *cobra.Command {
	var db database
	cmd := &cobra.Command{
		Use:   "backup --db DB FILE",
		Short: "Write a whole copy of the database, even a live one",
		Long: `Write a whole copy of the database, even while a center uses it.

FILE must not exist. It holds tokens and parameters, and is for its owner alone.
For PostgreSQL, pg_dump must be installed.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := sqlstore.Backup(cmd.Context(), db.source(), args[0]); err != nil {
				return err
			}
			cmd.Printf("Copied %s to %s.\n", db.name(), args[0])
			return nil
		},
	}
	db.addTo(cmd.Flags())
	return cmd
}
