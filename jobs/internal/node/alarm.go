package node

import (
	"context"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/jobs/internal/when"
)

// An alarm runs its work at the earliest time that has been asked for, and never twice at
// once. It uses an executor and not a goroutine with a timer, because a fake clock's Advance
// waits only for an executor's tasks.
type alarm struct {
	executor *executor.ScheduledExecutor
	clock    clockwork.Clock
	work     func()

	mu      sync.Mutex
	at      time.Time // of the next run; zero if none is wanted
	rested  time.Time // no run comes earlier
	future  *executor.Future
	arming  int // counts the futures, so that one which was canceled too late can see that it is stale
	running bool
}

func (a *alarm) now() { a.by(a.clock.Now()) }

func (a *alarm) by(at time.Time) {
	at = at.UTC() // without a monotonic reading, so that all times compare alike
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.at.IsZero() && !at.Before(a.at) {
		return
	}
	a.at = at
	if !a.running {
		a.armLocked()
	}
}

// restUntil asks for a run at the given time, and lets none come earlier. Only work calls it.
func (a *alarm) restUntil(at time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.at, a.rested = at.UTC(), at.UTC()
}

func (a *alarm) armLocked() {
	if a.future != nil {
		a.future.Cancel()
	}
	a.arming++
	arming := a.arming
	task := func(context.Context) error { a.run(arming); return nil }
	// An error means that the node has stopped.
	if at := when.Latest(a.at, a.rested); at.After(a.clock.Now()) {
		a.future, _ = a.executor.ScheduleAt(at, task)
	} else {
		a.future, _ = a.executor.Submit(task)
	}
}

func (a *alarm) run(arming int) {
	a.mu.Lock()
	if arming != a.arming {
		a.mu.Unlock()
		return
	}
	a.at, a.rested = time.Time{}, time.Time{}
	a.future, a.running = nil, true
	a.mu.Unlock()
	defer func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.running = false
		if !a.at.IsZero() {
			a.armLocked()
		}
	}()
	a.work()
}
