package main

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/punctual/punctual/internal/pgtest"
	"github.com/punctual/punctual/jobs"
)

const quartzJobs = 10_000

func printBursts(server *pgtest.Server, databases []database, dir string) error {
	fmt.Println("| one-off jobs, all due at once | jobs | runs/s | times Quartz |\n|---|--:|--:|--:|")
	var quartz float64
	if wanted("quartz") {
		var err error
		if quartz, err = quartzBurst(server, dir); err != nil {
			return fmt.Errorf("running Quartz: %w", err)
		}
		fmt.Printf("| Quartz on PostgreSQL, clustered, batch 50, 50 threads, no history | %d | %.0f | 1 |\n", quartzJobs, quartz)
	}
	for _, d := range databases {
		for _, n := range []int{quartzJobs, 10 * quartzJobs} {
			rate, err := burst(d, n)
			if err != nil {
				return err
			}
			ratio := "-"
			if quartz > 0 {
				ratio = fmt.Sprintf("%.0f", rate/quartz)
			}
			fmt.Printf("| Punctual on %s | %d | %.0f | %s |\n", d.name, n, rate, ratio)
		}
	}
	fmt.Println()
	return nil
}

// burst times from the start of the node until the last outcome is committed.
func burst(d database, n int) (rate float64, err error) {
	err = d.with(func(s *jobs.Scheduler, _ string) error {
		list, due := make([]jobs.Job, n), time.Now()
		for i := range list {
			list[i] = jobs.Job{Name: fmt.Sprint("job-", i), Handler: "count", Triggers: []jobs.Trigger{jobs.At(due)}}
		}
		if err := s.Put(ctx, list...); err != nil {
			return err
		}
		var remaining sync.WaitGroup
		remaining.Add(n)
		s.Handle("count", func(context.Context, jobs.Run) error { remaining.Done(); return nil })
		began := time.Now()
		if err := runUntil(s, remaining.Wait); err != nil {
			return err
		}
		rate = float64(n) / time.Since(began).Seconds()
		return checkHistory(s, n)
	})
	return rate, err
}

func checkHistory(s *jobs.Scheduler, n int) error {
	names := map[string]bool{}
	for query := (jobs.RunQuery{Limit: jobs.MaxPage}); ; {
		page, err := s.Runs(ctx, query)
		if err != nil {
			return err
		}
		for _, run := range page.Runs {
			if run.State != jobs.Succeeded || names[run.Job] {
				return fmt.Errorf("wrong or repeated record: %+v", run)
			}
			names[run.Job] = true
		}
		if query.After = page.Next; page.Next == "" {
			break
		}
	}
	if len(names) != n {
		return fmt.Errorf("history has %d of %d runs", len(names), n)
	}
	return nil
}

// printLateness measures from the planned time to the handler's first line.
func printLateness(databases []database) error {
	const runs, period = 150, 20 * time.Millisecond
	fmt.Println("| lateness at 50 runs/s | least | median | p99 |\n|---|--:|--:|--:|")
	for _, d := range databases {
		var lateness []time.Duration
		err := d.with(func(s *jobs.Scheduler, _ string) error {
			done := make(chan struct{})
			s.Handle("tick", func(_ context.Context, run jobs.Run) error {
				if lateness = append(lateness, time.Since(run.Planned)); len(lateness) == runs {
					close(done)
				}
				return nil
			})
			// Every time is run, so that a late one cannot drop out of the figures.
			err := s.Put(ctx, jobs.Job{Name: "tick", Handler: "tick", Missed: jobs.RunAllMissed, Triggers: []jobs.Trigger{
				{Every: jobs.Duration(period), StartAt: time.Now().Add(300 * time.Millisecond), Limit: runs},
			}})
			if err != nil {
				return err
			}
			return runUntil(s, func() { <-done })
		})
		if err != nil {
			return err
		}
		slices.Sort(lateness)
		fmt.Printf("| %s | %s | %s | %s |\n", d.name, ms(lateness[0]), ms(lateness[runs/2]), ms(lateness[runs*99/100]))
	}
	fmt.Println()
	return nil
}

func ms(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
