package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/punctual/punctual/cmd/punctual/internal/imports"
	"github.com/punctual/punctual/cmd/punctual/internal/imports/xxljob"
	"github.com/punctual/punctual/cmd/punctual/internal/settings"
)

func newImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Turn crontabs, or the jobs of xxl-job, into files to review and apply",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newImportCrontabCommand(), newImportXXLJobCommand())
	return cmd
}

func newImportXXLJobCommand() *cobra.Command {
	var from, zoneName string
	cmd := &cobra.Command{
		Use:   "xxl-job --from DSN --zone ZONE",
		Short: "Print the jobs in xxl-job's database as a job file",
		Long: `Print the jobs of xxl-job 2.2 to 3.4, on MySQL or PostgreSQL, as a job file, all paused.

It only reads, and needs SELECT on xxl_job_info and xxl_job_group. What cannot be
carried over is listed on standard error, and at the top of the file. To keep the
password off the command line, set PUNCTUAL_IMPORT_XXL_JOB_FROM, or that with _FILE.`,
		Example: `  punctual import xxl-job --from mysql://reader:secret@db:3306/xxl_job --zone Asia/Shanghai > jobs.yaml`,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if from == "" {
				return errors.New("name xxl-job's database with --from, as in mysql://USER:PASSWORD@HOST:3306/xxl_job")
			}
			if zoneName == "" {
				return errors.New("name the time zone of xxl-job-admin's JVM with --zone, as in Asia/Shanghai: its tables do not say")
			}
			zone, err := zoneForJobs(zoneName)
			if err != nil {
				return err
			}
			tables, err := xxljob.Read(cmd.Context(), from)
			if err != nil {
				return err
			}
			result := xxljob.Import(tables, zone, time.Now())
			if err := reportImport(cmd, result); err != nil {
				return err
			}
			cmd.PrintErrf("All are paused. To start those of an app that were running: punctual jobs resume --group %s --app APP\n", xxljob.LiveGroup)
			return result.Write(cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "xxl-job's database, as a mysql://, postgres:// or JDBC `URL`, or USER:PASSWORD@tcp(HOST:PORT)/NAME")
	settings.MarkSecret(cmd.Flags(), "from")
	cmd.Flags().StringVar(&zoneName, "zone", "", "the time `zone` in which xxl-job-admin runs")
	return cmd
}

// reportImport prints the notes and the totals, and fails if there is no job to write.
func reportImport(cmd *cobra.Command, result imports.Result) error {
	for _, note := range result.Notes {
		cmd.PrintErrln(note)
	}
	if len(result.Jobs) == 0 {
		return errors.New("found no job to import")
	}
	cmd.PrintErrf("%d imported, %d left out\n", len(result.Jobs), result.LeftOut)
	return nil
}
