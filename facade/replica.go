package facade

import (
	"context"
	"time"

	"github.com/punctual/punctual/internal/replica"
)

// MaxClockSkew is how far apart the clocks of replicas may be under a locker.
const MaxClockSkew = 5 * time.Second

// ErrLocker is wrapped by what the error handler is told when a locker is out of
// reach, or is set up so that it cannot keep replicas apart. The task does not run.
var ErrLocker = errLocker

var errLocker = replica.ErrLocker

// A Locker grants each key to one holder at a time, across processes. Every
// locker written for gocron is one.
type Locker[L Lock] interface {
	// Lock takes key or fails. It may wait for the key until ctx ends.
	Lock(ctx context.Context, key string) (L, error)
}

// A Lock is a key that a [Locker] has granted. It may expire, after 8 s or more.
//
// A lock that renews itself can say so with a method Lost() <-chan struct{},
// whose channel closes if a renewal fails.
type Lock interface {
	Unlock(ctx context.Context) error
}

// An Elector says whether this replica leads. Every elector written for gocron is one.
type Elector interface {
	// IsLeader returns nil if it does.
	IsLeader(ctx context.Context) error
}

// WithLocker runs each planned time of a repeating task on one replica only, if
// their clocks are within [MaxClockSkew], and keeps its runs from overlapping.
// Such tasks need a [Name], and their intervals move to a grid that all replicas
// share. One-shots and [Local] tasks are not affected.
//
// The schedule first tries what the locker does, and runs that come due in the
// 8 s that this takes wait for the result. If the locker fails, such tasks do
// not run, and the error handler is told why with [ErrLocker].
func WithLocker[L Lock](locker Locker[L]) Option {
	return func(s *settings) {
		s.locker = nil
		if locker != nil {
			s.locker = func(ctx context.Context, key string) (replica.Lock, error) { return locker.Lock(ctx, key) }
		}
	}
}

// WithElector runs repeating tasks only while this replica leads. One-shots,
// [Local] tasks and RunNow are not affected.
func WithElector(elector Elector) Option { return func(s *settings) { s.elector = elector } }
