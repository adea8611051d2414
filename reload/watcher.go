package reload

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/punctual/punctual/errorhandling"
	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/facade"
)

// Tag is the tag of every watcher's task in its schedule.
const Tag = "reload"

// ErrUnsettled reports content that changed ten times in a row, never staying
// the same for long enough to be taken.
var ErrUnsettled = errors.New("keeps changing, and is never the same for the settle time")

const mostUnsettled = 10

// watchers numbers the tasks' names. Two watchers of one file would otherwise have the
// same name, and the second would replace the first.
var watchers atomic.Int64

// Content is what a decoder takes: the bytes of a file, or the [Files] of a directory.
type Content interface{ []byte | Files }

// A Watcher holds the latest good value of a file or directory.
type Watcher[T any] struct {
	source      source
	decode      func(Files) (T, error)
	settlePolls int64
	handle      *facade.Handle
	value       atomic.Pointer[T]

	mu        sync.Mutex
	listeners []func(T)
	err       error

	// Only polls use the rest, and they never overlap.
	seen      fingerprint     // of what the latest poll found
	judged    fingerprint     // of the latest content that settled, good or bad
	published fingerprint     // of the content that the value came from
	samePolls int64           // how many further polls have found what seen is of
	unsettled int             // changes in a row that did not last for the settle time
	filled    map[string]bool // the files that were not blank in the published content
}

// Watch loads path and returns any error in that. It then looks at path again
// each interval, until the watcher or the schedule stops. The polls run in
// every replica, whatever locker or elector the schedule has.
//
// For a file, decode takes []byte. For a directory it takes [Files], which has
// those of subdirectories too, but no hidden, swap or backup files. It is
// called only for changed content, never concurrently, and may keep what it is
// given, which lacks only a leading UTF-8 byte order mark. It should refuse
// any value that the program cannot use.
func Watch[T any, C Content](
	s *facade.Schedule, path string, interval time.Duration, decode func(C) (T, error), opts ...Option,
) (*Watcher[T], error) {
	switch {
	case s == nil:
		return nil, fmt.Errorf("%w: schedule is nil", executor.ErrInvalid)
	case path == "":
		return nil, fmt.Errorf("%w: path is empty", executor.ErrInvalid)
	case interval <= 0:
		return nil, fmt.Errorf("%w: interval is %v, want more than zero", executor.ErrInvalid, interval)
	case decode == nil:
		return nil, fmt.Errorf("%w: decode is nil", executor.ErrInvalid)
	}
	path, err := filepath.Abs(path) // in case the program changes directory
	if err != nil {
		return nil, err
	}
	o := newOptions(opts)
	w := &Watcher[T]{source: source{path: path, maxSize: o.maxSize}, settlePolls: int64((o.settle-1)/interval) + 1}
	switch decode := any(decode).(type) {
	case func(Files) (T, error):
		w.source.isDir, w.decode = true, decode
	case func([]byte) (T, error):
		w.decode = func(files Files) (T, error) { return decode(files[""]) }
	}

	first := w.source.read()
	w.seen = first.fingerprint()
	w.judged = w.seen
	if err := w.publish(context.Background(), first); err != nil {
		return nil, fmt.Errorf("load %s: %w", path, err)
	}
	name := facade.Name(fmt.Sprintf("reload %s #%d", filepath.Base(path), watchers.Add(1)))
	// A fixed delay keeps polls an interval apart even after a stall, so that
	// counting them measures the settle time.
	if w.handle, err = s.AddFixedDelay(interval, w.poll, name, facade.Local(), facade.Tags(Tag)); err != nil {
		return nil, err
	}
	return w, nil
}

// Get returns the latest good value. It is shared: do not modify what it points to.
func (w *Watcher[T]) Get() T { return *w.value.Load() }

// OnChange has listener called with each later value, once Get returns it.
// Listeners are called one at a time, in order, on the polling task. A panic
// in one goes to the schedule's error handler, and the others are still called.
func (w *Watcher[T]) OnChange(listener func(T)) {
	if listener == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.listeners = append(w.listeners, listener)
}

// Err says why Get is behind what is on disk. It is nil again once that is good.
func (w *Watcher[T]) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// Stop ends the polling. It does not wait for a poll that is under way. Get
// goes on returning the last value.
func (w *Watcher[T]) Stop() { w.handle.Cancel() }

func (w *Watcher[T]) poll(ctx context.Context) error {
	found := w.source.read()
	if now := found.fingerprint(); now != w.seen {
		w.seen, w.samePolls = now, 0
		if w.unsettled++; w.unsettled == mostUnsettled {
			w.judged = fingerprint{}
			return w.report(ErrUnsettled)
		}
		return nil
	}
	if w.samePolls++; w.samePolls < w.settlePolls {
		return nil
	}
	w.unsettled = 0
	if w.seen == w.judged {
		return nil
	}
	w.judged = w.seen
	if w.seen == w.published {
		return w.report(nil)
	}
	if err := w.report(w.publish(ctx, found)); err != nil {
		return err
	}
	return w.notify(ctx)
}

// publish decodes what the latest poll found, and makes that the value.
func (w *Watcher[T]) publish(ctx context.Context, found snapshot) error {
	if found.err != nil {
		return found.err
	}
	names, err := filled(found.files, w.filled)
	if err != nil {
		return err
	}
	return errorhandling.Wrap(func(context.Context) error {
		value, err := w.decode(found.files)
		if err == nil {
			w.value.Store(&value)
			w.published, w.filled = w.seen, names
		}
		return err
	})(ctx)
}

// report makes err what Err returns, and returns it with the path added.
func (w *Watcher[T]) report(err error) error {
	if err != nil {
		err = fmt.Errorf("reload %s (the last good value stays): %w", w.source.path, err)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.err = err
	return err
}

func (w *Watcher[T]) notify(ctx context.Context) error {
	w.mu.Lock()
	listeners := w.listeners
	w.mu.Unlock()
	var panics error
	for _, listener := range listeners {
		panics = errors.Join(panics, errorhandling.Wrap(func(context.Context) error {
			listener(w.Get())
			return nil
		})(ctx))
	}
	return panics
}
