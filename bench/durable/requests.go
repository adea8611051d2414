package main

import (
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

var (
	rows    = flag.String("rows", "", "in the requests, shapes and limits parts, only the rows that match this regular expression")
	columns = flag.String("columns", "", "likewise, for the columns")
	due     = flag.Int("due", 50_000, "requests to run at once")
	waiting = flag.Int("waiting", 1_000_000, "requests that wait while lateness is measured")
)

const addBatch = 5000

// A trial measures one thing on an empty queue.
type trial struct {
	name      string
	measure   func(queue) (float64, error)
	lowerWins bool
	ourselves bool // River has no such setting, or would take minutes
	keyed     bool
	byDefault bool // Job.Concurrency is left at zero
}

func trials() []trial {
	return []trial{
		{name: "added a second, in batches of 5,000", measure: addInBatches},
		{name: "added a second, in batches, with keys", measure: addInBatches, keyed: true, ourselves: true},
		{name: "added a second, one caller", measure: addSingly(1, func(q queue, p payload) error { return q.add(p) })},
		{name: "added a second, 32 callers", measure: addSingly(32, func(q queue, p payload) error { return q.add(p) })},
		{name: "added a second, each in the caller's transaction", measure: addSingly(1, func(q queue, p payload) error { return q.addInTransaction(p) })},
		{name: fmt.Sprintf("run a second, %d due", *due), measure: drain},
		{name: "run a second, with keys", measure: drain, keyed: true, ourselves: true},
		{name: "run a second, at the default concurrency", measure: drain, byDefault: true, ourselves: true},
		{name: "median lateness in ms", measure: latenessWith(0), lowerWins: true},
		{name: "median lateness in ms, from the start of the caller's transaction", measure: latenessOfCommits, lowerWins: true},
		{name: fmt.Sprintf("median lateness in ms, %d waiting", *waiting), measure: latenessWith(*waiting), ourselves: true},
	}
}

func matches(pattern, text string) bool { return regexp.MustCompile(pattern).MatchString(text) }

func printRequests(postgres, sqlite database) error {
	fmt.Print("\n| requests | River | Punctual on PostgreSQL | times River | Punctual on SQLite |\n|---|--:|--:|--:|--:|\n")
	for _, t := range trials() {
		if !matches(*rows, t.name) {
			continue
		}
		var theirs, ours, onFile float64
		var errs [3]error
		if !t.ourselves && matches(*columns, "River") {
			theirs, errs[0] = t.on(postgres, openRiver)
		}
		if matches(*columns, postgres.name) {
			ours, errs[1] = t.on(postgres, openPunctual)
		}
		if matches(*columns, sqlite.name) {
			onFile, errs[2] = t.on(sqlite, openPunctual)
		}
		if err := errors.Join(errs[:]...); err != nil {
			return err
		}
		fmt.Printf("| %s | %s | %s | %s | %s |\n", t.name, figure(theirs), figure(ours), figure(t.ratio(ours, theirs)), figure(onFile))
	}
	if matches(*rows, "slots") {
		return printSlots(postgres)
	}
	return nil
}

func (t trial) ratio(ours, theirs float64) float64 {
	if t.lowerWins {
		return ratio(theirs, ours)
	}
	return ratio(ours, theirs)
}

func figure(x float64) string {
	switch {
	case x == 0:
		return ""
	case x < 100:
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.0f", x)
}

func (t trial) on(d database, open func(target string, s setup) (queue, error)) (float64, error) {
	target, err := d.newTarget()
	if err != nil {
		return 0, err
	}
	s := setup{concurrency: workersAtOnce, keyed: t.keyed}
	if t.byDefault {
		s.concurrency = 0
	}
	q, err := open(target, s)
	if err != nil {
		return 0, err
	}
	result, err := t.measure(q)
	return result, errors.Join(err, q.close())
}

func perSecond(n int, since time.Time) float64 { return float64(n) / time.Since(since).Seconds() }

// addMany adds n requests in batches. The zero time means now.
func addMany(q queue, n int, at time.Time) error {
	for first := 0; first < n; first += addBatch {
		items := make([]payload, min(addBatch, n-first))
		for i := range items {
			items[i] = payload{User: first + i, Due: at}
		}
		if err := q.add(items...); err != nil {
			return err
		}
	}
	return nil
}

func addInBatches(q queue) (float64, error) {
	const n = 100_000
	began := time.Now()
	err := addMany(q, n, time.Time{})
	return perSecond(n, began), err
}

func addSingly(callers int, add func(queue, payload) error) func(queue) (float64, error) {
	return func(q queue) (float64, error) {
		const length = 2 * time.Second
		var added atomic.Int64
		var group errgroup.Group
		began := time.Now()
		for range callers {
			group.Go(func() (err error) {
				for err == nil && time.Since(began) < length {
					err = add(q, payload{User: int(added.Add(1))})
				}
				return err
			})
		}
		err := group.Wait()
		return perSecond(int(added.Load()), began), err
	}
}

// drain takes the time from the start until the last outcome is stored.
func drain(q queue) (rate float64, err error) {
	if err := addMany(q, *due, time.Time{}); err != nil {
		return 0, err
	}
	return untilAllSucceed(q, *due, nil)
}

// latenessWith spreads 250 requests over five seconds, while others wait for tomorrow.
func latenessWith(others int) func(queue) (float64, error) {
	return func(q queue) (float64, error) {
		const n, gap = 250, 20 * time.Millisecond
		if err := addMany(q, others, time.Now().Add(24*time.Hour)); err != nil {
			return 0, err
		}
		var late []time.Duration
		calls := make(chan time.Duration, n)
		err := q.work(func(item payload) { calls <- time.Since(item.Due) }, func() error {
			items, first := make([]payload, n), time.Now().Add(time.Second)
			for i := range items {
				items[i].Due = first.Add(time.Duration(i) * gap)
			}
			err := q.add(items...)
			for err == nil && len(late) < n {
				late = append(late, <-calls)
			}
			return err
		})
		if err != nil {
			return 0, err
		}
		return medianMilliseconds(late), nil
	}
}

func latenessOfCommits(q queue) (float64, error) {
	var late []time.Duration
	called := make(chan struct{})
	err := q.work(func(payload) { called <- struct{}{} }, func() error {
		for range 30 {
			time.Sleep(37 * time.Millisecond) // out of step with any poll
			began := time.Now()
			if err := q.addInTransaction(payload{}); err != nil {
				return err
			}
			<-called
			late = append(late, time.Since(began))
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return medianMilliseconds(late), nil
}

func medianMilliseconds(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}
