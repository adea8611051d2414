// Package manage is "punctual jobs": it calls the JSON API of a running center.
package manage

import (
	"github.com/spf13/cobra"

	"github.com/punctual/punctual/cmd/punctual/internal/settings"
)

// NewCommand returns "jobs" with its subcommands.
func NewCommand() *cobra.Command {
	client := new(apiClient)
	cmd := &cobra.Command{
		Use:   "jobs",
		Short: "Manage the jobs of a running center",
		Long: `Manage the jobs of a running center, through its JSON API.

` + settings.AdminToken + ` holds the center's admin token.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.PersistentFlags().StringVar(&client.server, "server", settings.DefaultServer, "the center's `URL`")
	settings.Share(cmd.PersistentFlags())
	cmd.AddCommand(
		newListCommand(client),
		newApplyCommand(client),
		newExportCommand(client),
		newControlCommand(client, "pause", "Stop jobs' triggers from firing"),
		newControlCommand(client, "resume", "Let paused jobs fire again, from their next time"),
		newControlCommand(client, "delete", "Delete jobs, and keep their history"),
		newRunCommand(client),
		newRerunCommand(client),
		newBackfillCommand(client),
		newCancelCommand(client),
		newRunsCommand(client),
		newLogCommand(client),
		newEnqueueCommand(client),
		newRequestsCommand(client),
		newWithdrawCommand(client),
		newWaitingCommand(client),
	)
	return cmd
}
