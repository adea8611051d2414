package deadline

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jonboulle/clockwork"
)

// Lazy is a context that can be canceled and can time out. It makes its channel
// and its timer only when somebody asks for them. The zero value is ready.
type Lazy struct{ state atomic.Pointer[state] }

// state is allocated when a Lazy is first asked for its channel or given a timeout.
type state struct {
	mu       sync.Mutex
	at       time.Time // its deadline, if that is on the system clock
	canceled bool      // Cancel has been called, whether or not it had timed out by then
	ctx      context.Context
	cancel   context.CancelFunc
}

// alreadyCanceled serves every Lazy that is canceled before it is used.
var alreadyCanceled = func() *state {
	s := &state{canceled: true}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.cancel()
	return s
}()

// use returns the state, allocating it if need be.
func (l *Lazy) use() *state {
	if l.state.Load() == nil {
		l.state.CompareAndSwap(nil, new(state))
	}
	return l.state.Load()
}

func (s *state) context() context.Context {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.makeLocked()
	return s.ctx
}

// makeLocked makes the real context, unless there is one.
func (s *state) makeLocked() {
	switch {
	case s.ctx != nil:
	case s.at.IsZero():
		s.ctx, s.cancel = context.WithCancel(context.Background())
	default:
		s.ctx, s.cancel = context.WithDeadline(context.Background(), s.at)
	}
}

// current returns the real context. A Lazy with no state can only answer as Background
// does, so that stands in for it.
func (l *Lazy) current() context.Context {
	if s := l.state.Load(); s != nil {
		return s.context()
	}
	return context.Background()
}

// Deadline is part of context.Context.
func (l *Lazy) Deadline() (time.Time, bool) {
	s := l.state.Load()
	if s == nil {
		return time.Time{}, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx != nil && s.at.IsZero() {
		return s.ctx.Deadline()
	}
	return s.at, !s.at.IsZero()
}

// Done is part of context.Context.
func (l *Lazy) Done() <-chan struct{} { return l.use().context().Done() }

// Err is part of context.Context.
func (l *Lazy) Err() error { return l.current().Err() }

// Value is part of context.Context. Passing keys on to the real context lets
// derived contexts attach to it with no goroutine.
func (l *Lazy) Value(key any) any { return l.current().Value(key) }

// SetTimeout ends the context after d, as [After] does. Call it at most once,
// before handing the context to the code that it limits.
func (l *Lazy) SetTimeout(clock clockwork.Clock, d time.Duration) {
	s := l.use()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.canceled:
	case s.ctx == nil && IsSystem(clock):
		s.at = time.Now().Add(d)
	default:
		s.makeLocked()
		cancelParent := s.cancel
		ctx, cancel := After(s.ctx, clock, d)
		s.ctx, s.cancel = ctx, func() {
			cancel()
			cancelParent()
		}
	}
}

// Cancel cancels the context, and reports whether anybody may be waiting for that.
func (l *Lazy) Cancel() bool {
	if l.state.Load() == alreadyCanceled || l.state.CompareAndSwap(nil, alreadyCanceled) {
		return false
	}
	s := l.state.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx == nil && time.Until(s.at) > 0 { // nobody has looked, and it has not timed out: make no real context
		s.ctx, s.cancel = alreadyCanceled.ctx, alreadyCanceled.cancel
	} else if !s.canceled {
		s.makeLocked()
		s.cancel()
	}
	s.canceled = true
	return true
}

// Canceled reports whether Cancel has been called, even after a timeout.
func (l *Lazy) Canceled() bool {
	s := l.state.Load()
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.canceled
}
