package main

import (
	"github.com/spf13/cobra"

	"github.com/punctual/punctual/jobs/sqlstore"
)

func newRestoreCommand() *cobra.Command {
	var db database
	cmd := &cobra.Command{
		Use:   "restore --db DB FILE",
		Short: "Put a backup in the database's place, and keep what it replaces",
		Long: `Put a copy that "punctual backup" wrote in the database's place.

The copy is checked before anything changes. A SQLite file must not be in use, and
is kept under another name. A PostgreSQL database must be new and empty, and
pg_restore must be installed.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			kept, err := sqlstore.Restore(cmd.Context(), db.source(), args[0])
			if err != nil {
				return err
			}
			cmd.Printf("Restored %s from %s.\n", db.name(), args[0])
			if kept != "" {
				cmd.Printf("The database that it replaced is kept as %s.\n", kept)
			}
			return nil
		},
	}
	db.addTo(cmd.Flags())
	return cmd
}
