package demo

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/sqlstore"
)

const (
	// historyStep is the width of a bar in the overview's chart of a day.
	historyStep = 30 * time.Minute
	// feedRetired is how long ago sync-exchange-rates began to fail.
	feedRetired = 3 * time.Hour
)

// busiestRuns is how many runs each job has in a step, at the busiest time of the day.
var busiestRuns = map[string]int{"charge-subscriptions": 6, "warm-cache": 8, "rebuild-index": 3, "refresh-synonyms": 3, ratesJob: 1}

// pastClock runs like the real clock, but behind it.
type pastClock struct {
	clockwork.Clock
	behind time.Duration
}

func (c pastClock) Now() time.Time                  { return c.Clock.Now().Add(-c.behind) }
func (c pastClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }
func (c pastClock) Until(t time.Time) time.Duration { return t.Sub(c.Now()) }

// makeHistory gives the database a day of runs, so that the charts have something
// to show from the start. The runs are real: at each step of the past day, a
// scheduler whose clock is set back runs some of the demo's jobs for a moment.
func makeHistory(ctx context.Context, database string) error {
	store, err := sqlstore.Open(ctx, database)
	if err != nil {
		return err
	}
	for ago := 24 * time.Hour; ago > 0 && err == nil; ago -= historyStep {
		err = runInThePast(ctx, store, ago)
	}
	return errors.Join(err, store.Close())
}

func runInThePast(ctx context.Context, store *sqlstore.Store, ago time.Duration) error {
	scheduler := jobs.NewScheduler(store, jobs.WithClock(pastClock{clockwork.NewRealClock(), ago}), jobs.WithLogger(slog.New(slog.DiscardHandler)))
	scheduler.Handle("process", func(ctx context.Context, run jobs.Run) error {
		if run.Job == ratesJob && ago <= feedRetired {
			return errFeedRetired
		}
		jobs.SetMessage(ctx, fmt.Sprintf("%d rows", 60+rand.N(600)))
		return nil
	})
	running, stop := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() { stopped <- scheduler.Run(running) }()

	err := scheduler.WaitStarted(ctx)
	if err == nil {
		err = scheduler.Put(ctx, jobsDueAt(scheduler.Now())...)
	}
	if err == nil {
		err = waitUntilEnded(ctx, scheduler)
	}
	stop()
	return errors.Join(err, <-stopped)
}

// jobsDueAt gives each job of the history some one-off times, more of them by day than by night.
func jobsDueAt(now time.Time) (list []jobs.Job) {
	const busiestHour = 14
	busy := 0.6 + 0.4*math.Cos(2*math.Pi*float64(now.Hour()-busiestHour)/24)
	for name, most := range busiestRuns {
		job := jobs.Job{Name: name, Handler: "process", Overlap: jobs.AllowOverlap, Missed: jobs.RunAllMissed}
		for i := range int(busy*float64(most)+rand.Float64()) + 1 {
			job.Triggers = append(job.Triggers, jobs.At(now.Add(time.Duration(i)*time.Millisecond)))
		}
		list = append(list, job)
	}
	return list
}

func waitUntilEnded(ctx context.Context, scheduler *jobs.Scheduler) error {
	for {
		ended, err := scheduler.Count(ctx, jobs.JobQuery{Ended: true})
		if err != nil || ended == len(busiestRuns) {
			return err
		}
		time.Sleep(5 * time.Millisecond)
	}
}
