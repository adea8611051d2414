// Command center measures remote runs from end to end and prints Markdown tables.
//
//	go run ./center
//
// A center and two workers share this process and talk HTTP over loopback, with
// default settings and history on. Each run is claimed, stored as handed off, sent,
// journaled by its worker, run, reported and stored as ended. It needs Debian's
// postgresql.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/punctual/punctual/bench/internal/cpuprofile"
	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/xxl"
)

var (
	only    = flag.String("only", "", "measure only the rows that contain this text, such as \"SQLite, 1,000\"")
	profile = flag.String("cpuprofile", "", "a file to write a CPU profile to")
)

type load struct {
	name     string
	jobs     int
	each     int           // runs of each job, a second apart
	gap      time.Duration // between two jobs' first runs
	requests int           // for one job, in place of triggers
	java     bool          // whether the workers speak only xxl-job's protocol
}

func (l load) total() int { return l.jobs*l.each + l.requests }

var loads = []load{
	{name: "10,000 jobs due at once", jobs: 10_000, each: 1},
	{name: "50,000 jobs due at once", jobs: 50_000, each: 1},
	{name: "50,000 requests of one job, 2,000 at a time", requests: 50_000},
	{name: "1,000 runs/s for 10 s, evenly spread", jobs: 1000, each: 10, gap: time.Millisecond},
	{name: "1,000 jobs due together each second for 10 s", jobs: 1000, each: 10},
	{name: "Java's protocol, 50,000 jobs due at once", jobs: 50_000, each: 1, java: true},
	{name: "Java's protocol, 1,000 jobs due together each second for 5 s", jobs: 1000, each: 5, java: true},
}

func main() {
	flag.Parse()
	if err := measureAll(); err != nil {
		log.Fatal(err)
	}
}

func measureAll() (err error) {
	server, err := pgtest.New()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, server.Close()) }()
	stopProfile, err := cpuprofile.Start(*profile)
	if err != nil {
		return err
	}
	defer stopProfile()
	fmt.Println("| remote runs | runs/s, to the last stored result | median lateness at the handler | p99 |\n|---|--:|--:|--:|")
	for _, l := range loads {
		for _, database := range []string{"PostgreSQL", "SQLite"} {
			if row := database + ", " + l.name; strings.Contains(row, *only) {
				if err := printRow(row, l, server, database == "SQLite"); err != nil {
					return fmt.Errorf("%s: %w", row, err)
				}
			}
		}
	}
	return nil
}

func printRow(row string, l load, server *pgtest.Server, sqlite bool) error {
	dir, err := os.MkdirTemp("", "center")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	target := filepath.Join(dir, "jobs.db")
	if !sqlite {
		if target, err = server.NewDatabase(); err != nil {
			return err
		}
	}
	rate, lateness, err := measure(l, target, dir)
	if err != nil {
		return err
	}
	slices.Sort(lateness)
	at := func(percent int) float64 { return lateness[len(lateness)*percent/100].Seconds() * 1000 }
	if l.each <= 1 {
		fmt.Printf("| %s | %.0f | - | - |\n", row, rate)
	} else {
		fmt.Printf("| %s | - | %.1f ms | %.1f ms |\n", row, at(50), at(99))
	}
	return nil
}

// measure fails unless every run began once, not early, and was stored as succeeded.
func measure(l load, target, dir string) (rate float64, lateness []time.Duration, err error) {
	ctx, stop := context.WithTimeoutCause(context.Background(), time.Minute, errors.New("not all runs ended in a minute"))
	defer stop()
	total, ended, outcome := l.total(), 0, make(chan error, 1)
	var mu sync.Mutex
	c, err := newCluster(ctx, target, dir, l, func(_ context.Context, run xxl.Run) error {
		late := time.Since(run.Planned)
		mu.Lock()
		defer mu.Unlock()
		lateness = append(lateness, late)
		return nil
	})
	if err != nil {
		return 0, nil, err
	}
	defer func() { stop(); err = errors.Join(err, c.close()) }()
	c.scheduler.OnEnd(func(run jobs.Run) {
		mu.Lock()
		defer mu.Unlock()
		if ended++; ended > total {
			return
		}
		var wrong error
		if run.State != jobs.Succeeded || ended == total && len(lateness) != total {
			wrong, ended = fmt.Errorf("%d of %d runs began, and one ended as %+v", len(lateness), total, run), total
		}
		if ended == total {
			outcome <- wrong
		}
	})
	if err := c.scheduler.Put(ctx, append(l.list(), requested)...); err != nil {
		return 0, nil, err
	}
	if err := c.scheduler.Enqueue(ctx, slices.Repeat([]jobs.Request{{Job: requested.Name}}, l.requests)...); err != nil {
		return 0, nil, err
	}
	began := time.Now()
	c.start(ctx)
	select {
	case err = <-outcome:
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	rate = float64(total) / time.Since(began).Seconds()
	if err == nil && slices.Min(lateness) < 0 {
		err = fmt.Errorf("a run began %v early", -slices.Min(lateness))
	}
	return rate, lateness, err
}

var requested = jobs.Job{Name: "requested", App: app, Handler: handler, Concurrency: 2000}

func (l load) list() []jobs.Job {
	list, now := make([]jobs.Job, l.jobs), time.Now().Truncate(time.Millisecond)
	for i := range list {
		trigger := jobs.At(now)
		if l.each > 1 {
			trigger = jobs.Trigger{Every: jobs.Duration(time.Second), Limit: l.each, StartAt: now.Add(time.Second + time.Duration(i)*l.gap)}
		}
		// Every time is run, so that a late one cannot drop out of the figures.
		list[i] = jobs.Job{Name: fmt.Sprint("job-", i), App: app, Handler: handler, Missed: jobs.RunAllMissed, Triggers: []jobs.Trigger{trigger}}
	}
	return list
}
