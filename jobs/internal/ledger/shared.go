package ledger

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jonboulle/clockwork"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/facade"
	"github.com/punctual/punctual/internal/event"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// Config is what a scheduler's transactions work with.
type Config struct {
	Store storage.DB
	Clock clockwork.Clock
	event.Emitter[facade.Run, facade.Event]
	NodeName string
	// TraceOf, if set, names the span in a context.
	TraceOf func(context.Context) string
}

// Shared is what all ledgers of one scheduler have in common.
type Shared struct {
	Config
	Simulated bool // whether the clock is a fake

	definitions *lru.Cache[definitionKey, *Definition]

	mu    sync.Mutex // guards hooks
	hooks []func(model.Run)
}

const cachedDefinitions = 20_000

// NewShared returns the shared state of a new scheduler, with an empty cache of definitions.
func NewShared(config Config) *Shared {
	s := &Shared{Config: config}
	_, s.Simulated = s.Clock.(interface{ Advance(time.Duration) })
	s.definitions, _ = lru.New[definitionKey, *Definition](cachedDefinitions) // the size is valid
	return s
}

// FollowsServer reports whether the database's clock says what is due.
func (s *Shared) FollowsServer() bool { return s.Store.IsServer() && !s.Simulated }

// NowIn is the time that says what is due.
func (s *Shared) NowIn(r storage.Reader) time.Time {
	if s.FollowsServer() {
		return r.Now()
	}
	return s.Clock.Now().UTC()
}

// OnEnd adds a hook that hears of each run whose end this scheduler has stored.
func (s *Shared) OnEnd(hook func(model.Run)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hooks = append(slices.Clip(s.hooks), hook)
}

func (s *Shared) endHooks() []func(model.Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hooks
}

// Report tells the error handler.
func (s *Shared) Report(run facade.Run, err error) {
	failure := errorhandling.Failure{Task: run.Task, Planned: run.Planned, Attempt: run.Attempt, Err: err}
	if run.ID == 0 {
		s.Fail(failure)
	} else {
		s.Fail(failure, slog.Int64("run", run.ID))
	}
}
