// Durable keeps two jobs in a database. Stop it, or kill it in the middle of a
// report, and start it again: it goes on where it was. Start it twice, and each
// run happens in only one of the two.
//
//	go run ./examples/durable [-db jobs.db | -db postgres://...]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
)

func main() {
	database := flag.String("db", "jobs.db", "a SQLite file or a postgres:// URL")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, *database); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, database string) error {
	store, err := sqlstore.Open(ctx, database)
	if err != nil {
		return err
	}
	defer store.Close()

	s := jobs.NewScheduler(store)
	s.Handle("report", func(ctx context.Context, run jobs.Run) error {
		fmt.Printf("report for %s, planned %s, attempt %d\n", run.Params, run.Planned.Format(time.TimeOnly), run.Attempt)
		jobs.SetMessage(ctx, "12 rows")
		return executor.Sleep(ctx, 2*time.Second)
	})
	s.Handle("mail", func(context.Context, jobs.Run) error {
		fmt.Println("mailed it")
		return nil
	})
	err = s.Put(ctx,
		jobs.Job{
			Name: "sales", Handler: "report", Params: "eu",
			Triggers: []jobs.Trigger{jobs.Cron("*/5 * * * * *")},
			Attempts: 3, Timeout: jobs.Duration(time.Minute), Children: []string{"mail-sales"},
		},
		jobs.Job{Name: "mail-sales", Handler: "mail"},
	)
	if err != nil {
		return err
	}
	if err := printHistory(ctx, s); err != nil {
		return err
	}
	return s.Run(ctx)
}

func printHistory(ctx context.Context, s *jobs.Scheduler) error {
	page, err := s.Runs(ctx, jobs.RunQuery{Job: "sales", Limit: 5})
	for _, run := range page.Runs {
		fmt.Printf("earlier: %s %s %s\n", run.Planned.Format(time.TimeOnly), run.State, run.Message)
	}
	return err
}
