package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/punctual/punctual/jobs"
)

// rerunAndCancelAll reruns many failed requests of a paused job, and then cancels them. It
// watches the heap meanwhile, and how long a node takes to run the requests of another job.
func rerunAndCancelAll(c *contestant) (cell string, err error) {
	queues, err := c.filled(setup{jobs: 2}, 1, 0)
	if err != nil {
		return "", err
	}
	q := queues[0].(*punctualQueue)
	if err := errors.Join(q.addEnded(*heldBack, jobs.Failed), q.Pause(ctx, q.jobOf(0))); err != nil {
		return "", err
	}
	called := make(chan struct{})
	err = workAll(queues, func(payload) { called <- struct{}{} }, func() error {
		var took [2]time.Duration
		var group errgroup.Group
		done := make(chan struct{})
		group.Go(func() error {
			defer close(done)
			for i, all := range []func(context.Context, jobs.RunQuery) (int, error){q.RerunAll, q.CancelAll} {
				began := time.Now()
				if count, err := all(ctx, jobs.RunQuery{Job: q.jobOf(0)}); err != nil || count != *heldBack {
					return errors.Join(err, fmt.Errorf("%d runs matched", count))
				}
				took[i] = time.Since(began)
			}
			return nil
		})
		var slowest time.Duration
		var memory runtime.MemStats
		var peak uint64
		for {
			select {
			case <-done:
				cell = fmt.Sprintf("%.0f s, %.0f s; %d MiB; %d ms", took[0].Seconds(), took[1].Seconds(), peak>>20, slowest.Milliseconds())
				return group.Wait()
			case <-time.After(200 * time.Millisecond):
			}
			began := time.Now()
			if err := q.add(payload{User: 1}); err != nil {
				return err
			}
			<-called
			slowest = max(slowest, time.Since(began))
			runtime.ReadMemStats(&memory)
			peak = max(peak, memory.HeapInuse)
		}
	})
	return cell, err
}
