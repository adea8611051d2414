// Package lock lets one request at a time, at any center of a database, do a
// short piece of work that spans several records.
package lock

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/records"
)

const (
	// workLimit ends the work long before its lock expires, so that a slow holder
	// cannot go on beside the next one.
	workLimit = 20 * time.Second
	// lease frees the lock of a center that has died.
	lease = 2 * workLimit

	retryEvery = 20 * time.Millisecond
)

// Hold waits for the lock of a name, and holds it while work runs.
func Hold(ctx context.Context, s *jobs.Scheduler, name string, work func(context.Context) error) error {
	// A caller that leaves must not leave the lock behind.
	lasting := context.WithoutCancel(ctx)
	locks := records.In(s, "console.locks")
	key := fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	for {
		limited, cancel := context.WithTimeout(lasting, workLimit)
		_, err := locks.Put(limited, records.Record{Key: key, Expires: s.Now().Add(lease)})
		if err == nil {
			err = work(limited)
			// If this fails, the lease ends the lock. Past the limit, it may be another's.
			_ = locks.Delete(limited, key)
			cancel()
			return err
		}
		cancel()
		if !errors.Is(err, jobs.ErrConflict) {
			return err
		}
		if err := Wait(ctx); err != nil {
			return err
		}
	}
}

// Wait pauses between two looks at a record that another request holds.
func Wait(ctx context.Context) error {
	select {
	case <-time.After(retryEvery):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
