package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/punctual/punctual/jobs"
)

var heldBack = flag.Int("held", 1_000_000, "in the limits part, the requests that a rate or a tenant's backlog holds")

// printLimits measures rates and tenants, beside DBOS.
func printLimits(postgres, sqlite database) error {
	contestants := []*contestant{
		{name: "DBOS", database: postgres, open: openDBOS},
		{name: postgres.name, database: postgres, open: openPunctual},
		{name: sqlite.name, database: sqlite, open: openPunctual},
	}
	type row struct {
		name      string
		measure   func(*contestant) (string, error)
		ourselves bool // DBOS would take many minutes to add so many
	}
	var table []row
	for _, starts := range []int{10, 500, 5000} {
		table = append(table, row{name: fmt.Sprintf("%d/s on three nodes: used; most in a window", starts), measure: underRate(starts)})
	}
	for _, tenants := range []int{1, 10, 100_000} {
		table = append(table, row{name: fmt.Sprintf("runs a second, %d tenants", tenants), measure: withTenants(tenants)})
	}
	table = append(table,
		row{fmt.Sprintf("%d held by a rate: rows written; CPU of the node, and with 1,000 held", *heldBack), whileHeldBack, true},
		row{fmt.Sprintf("starts before that of a tenant behind another's %d, with 10 slots", *heldBack), behindABacklog, true},
		row{fmt.Sprintf("RerunAll, CancelAll of %d; peak heap; slowest request of another job", *heldBack), rerunAndCancelAll, true})

	fmt.Print("\n| | DBOS | PostgreSQL | SQLite |\n|---|--:|--:|--:|\n")
	for _, r := range table {
		if !matches(*rows, r.name) {
			continue
		}
		cells := make([]string, len(contestants))
		for i, c := range contestants {
			if matches(*columns, c.name) && (i > 0 || !r.ourselves) {
				var err error
				if cells[i], err = r.measure(c); err != nil {
					return fmt.Errorf("%s, %s: %w", r.name, c.name, err)
				}
			}
		}
		fmt.Printf("| %s | %s |\n", r.name, strings.Join(cells, " | "))
	}
	return nil
}

// filled opens so many nodes on a new database, and adds a backlog.
func (c *contestant) filled(s setup, nodes, backlog int) (queues []queue, err error) {
	target, err := c.newTarget()
	for i := 0; i < nodes && err == nil; i++ {
		var q queue
		if q, err = c.open(asAnotherProcess(target, i), s); err == nil {
			queues = append(queues, q)
		}
	}
	if err == nil {
		err = addMany(queues[0], backlog, time.Time{})
	}
	return queues, err
}

// workAll runs the queues' handlers until during returns, and then closes the queues.
func workAll(queues []queue, handle func(payload), during func() error) error {
	var group errgroup.Group
	once := sync.OnceValue(during)
	for _, q := range queues {
		group.Go(func() error { return errors.Join(q.work(handle, once), q.close()) })
	}
	return group.Wait()
}

// underRate takes the times at which the handlers are called.
func underRate(starts int) func(*contestant) (string, error) {
	return func(c *contestant) (string, error) {
		const windows = 6
		queues, err := c.filled(setup{concurrency: workersAtOnce, rate: jobs.Rate{Starts: starts, Per: time.Second}}, 3, (windows+2)*starts)
		if err != nil {
			return "", err
		}
		var mu sync.Mutex
		var calls []time.Time
		err = workAll(queues, func(payload) {
			now := time.Now()
			mu.Lock()
			defer mu.Unlock()
			calls = append(calls, now)
		}, func() error { time.Sleep((windows + 1) * time.Second); return nil })
		if err != nil || len(calls) == 0 {
			return "none ran", err
		}
		slices.SortFunc(calls, time.Time.Compare)
		most, first := 0, 0
		for i, at := range calls {
			for at.Sub(calls[first]) >= time.Second {
				first++
			}
			most = max(most, i-first+1)
		}
		// From the first call of one window to the first of a later one, so that a burst counts once.
		count := min(windows*starts, len(calls)-1)
		used := float64(count) / calls[count].Sub(calls[0]).Seconds() / float64(starts)
		return fmt.Sprintf("%.1f%%; %d", 100*used, most), nil
	}
}

// withTenants counts the calls until all of a backlog has run, or five seconds have passed.
func withTenants(tenants int) func(*contestant) (string, error) {
	return func(c *contestant) (string, error) {
		const longest = 5 * time.Second
		total := 100_000
		if c.name == "DBOS" {
			total = max(tenants, 20_000) // which is more than it runs in that time
		}
		queues, err := c.filled(setup{concurrency: workersAtOnce, tenants: tenants, tenantConcurrency: workersAtOnce}, 1, total)
		if err != nil {
			return "", err
		}
		var calls atomic.Int64
		var rate float64
		err = workAll(queues, func(payload) { calls.Add(1) }, func() error {
			began := time.Now()
			for calls.Load() < int64(total) && time.Since(began) < longest {
				time.Sleep(5 * time.Millisecond)
			}
			rate = perSecond(int(calls.Load()), began)
			return nil
		})
		return cmp.Or(figure(rate), "0"), err
	}
}

// whileHeldBack watches a node that has used up its rate.
func whileHeldBack(c *contestant) (string, error) {
	var cells []string
	for _, backlog := range []int{*heldBack, 1000} {
		queues, err := c.filled(setup{rate: jobs.Rate{Starts: 1, Per: time.Hour}}, 1, backlog)
		if err != nil {
			return "", err
		}
		q := queues[0].(*punctualQueue)
		err = workAll(queues, func(payload) {}, func() error {
			time.Sleep(time.Second)
			before, beforeErr := q.jobRows()
			cpu := cpuPerSecond()
			after, afterErr := q.jobRows()
			if len(cells) == 0 {
				cells = append(cells, map[bool]string{true: "none", false: "some"}[slices.Equal(before, after)])
			}
			cells = append(cells, fmt.Sprintf("%.1f ms/s", 1000*cpu.Seconds()))
			return errors.Join(beforeErr, afterErr)
		})
		if err != nil {
			return "", err
		}
	}
	return strings.Join(cells, "; "), nil
}

// jobRows returns figures that change whenever a job, a request or a run is written.
func (q *punctualQueue) jobRows() ([]int64, error) {
	figures := make([]int64, 4)
	err := q.app.QueryRowContext(ctx, `SELECT version + request_seq, wake_at,
		(SELECT count(*) FROM punctual_open_runs), (SELECT count(*) FROM punctual_runs) FROM punctual_schedules`).
		Scan(&figures[0], &figures[1], &figures[2], &figures[3])
	return figures, err
}

// behindABacklog counts the handlers that begin between the add of one tenant's request and its own call.
func behindABacklog(c *contestant) (string, error) {
	queues, err := c.filled(setup{concurrency: 10, tenants: 1}, 1, *heldBack)
	if err != nil {
		return "", err
	}
	var calls, callsBefore atomic.Int64
	served := make(chan int64, 1)
	err = workAll(queues, func(item payload) {
		if count := calls.Add(1); item.User < 0 {
			served <- count - 1 - callsBefore.Load()
		}
		time.Sleep(20 * time.Millisecond)
	}, func() error {
		time.Sleep(time.Second / 2)
		q := queues[0].(*punctualQueue)
		err := q.Enqueue(ctx, jobs.Request{Job: q.jobOf(0), Tenant: "another", Params: `{"user": -1}`})
		callsBefore.Store(calls.Load())
		for began := time.Now(); len(served) == 0 && time.Since(began) < 5*time.Second; {
			time.Sleep(10 * time.Millisecond)
		}
		return err
	})
	if len(served) == 0 {
		return "not in 5 s", err
	}
	return fmt.Sprint(<-served), err
}
