package main

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// printSlots measures how much of the time a job's slots are in a handler, while
// work waits for them.
func printSlots(d database) error {
	const nodes, slots, handlerTime = 3, 40, 50 * time.Millisecond
	const warmUp, window = time.Second, 4 * time.Second
	target, err := d.newTarget()
	if err != nil {
		return err
	}
	queues := make([]queue, nodes)
	for i := range queues {
		if queues[i], err = openPunctual(asAnotherProcess(target, i), setup{concurrency: slots}); err != nil {
			return err
		}
	}
	if err := addMany(queues[0], 2*slots*int((warmUp+window)/handlerTime), time.Time{}); err != nil {
		return err
	}
	meter := slotMeter{from: time.Now().Add(warmUp)}
	meter.to = meter.from.Add(window)
	err = workAll(queues, func(payload) { meter.occupy(handlerTime) }, func() error { time.Sleep(time.Until(meter.to)); return nil })
	if err != nil {
		return err
	}
	fmt.Printf("\nConcurrency %d, %d nodes, handlers of %v: the slots were %.0f%% busy, and at most %d ran at once.\n",
		slots, nodes, handlerTime, 100*meter.busy.Seconds()/(slots*window.Seconds()), meter.most)
	return nil
}

// A slotMeter adds up the time that handlers spend between from and to.
type slotMeter struct {
	from, to time.Time

	mu        sync.Mutex
	busy      time.Duration
	now, most int
}

func (m *slotMeter) occupy(d time.Duration) {
	m.mu.Lock()
	m.now++
	m.most = max(m.most, m.now)
	m.mu.Unlock()
	began := time.Now()
	time.Sleep(d)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.now--
	m.busy += max(min(time.Since(m.from), m.to.Sub(m.from))-max(began.Sub(m.from), 0), 0)
}

// asAnotherProcess spells a PostgreSQL address in one of three ways. Nodes with one
// address would tell each other of work, as separate processes cannot.
func asAnotherProcess(target string, i int) string {
	if !strings.HasPrefix(target, "postgres:") {
		return target
	}
	return target + []string{"", "&host=localhost", "&host=LOCALHOST"}[i]
}
