package jobs

import (
	"context"
	"sync"
	"time"

	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/executor"
)

// A pump runs a function on an executor by the earliest time asked for, and never
// twice at once. It stands in for a goroutine with a timer, which a fake clock
// could not wait for.
type pump struct {
	executor *executor.ScheduledExecutor
	clock    clockwork.Clock
	work     func()

	mu      sync.Mutex
	at      time.Time // of the next run; zero if none is wanted
	future  *executor.Future
	arming  int // tells the latest future from one that was canceled too late
	running bool
}

func (p *pump) now() { p.by(p.clock.Now()) }

func (p *pump) by(at time.Time) {
	at = at.UTC() // without a monotonic reading, so that all times compare alike
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.at.IsZero() && !at.Before(p.at) {
		return
	}
	if p.at = at; !p.running {
		p.armLocked()
	}
}

func (p *pump) armLocked() {
	if p.future != nil {
		p.future.Cancel()
	}
	p.arming++
	arming := p.arming
	task := func(context.Context) error { p.run(arming); return nil }
	// An error means that the node has stopped.
	if now := p.clock.Now(); p.at.After(now) {
		p.future, _ = p.executor.ScheduleAt(p.at, task)
	} else {
		p.future, _ = p.executor.Submit(task)
	}
}

func (p *pump) run(arming int) {
	p.mu.Lock()
	if arming != p.arming {
		p.mu.Unlock()
		return
	}
	p.at, p.future, p.running = time.Time{}, nil, true
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.running = false; !p.at.IsZero() {
			p.armLocked()
		}
	}()
	p.work()
}
