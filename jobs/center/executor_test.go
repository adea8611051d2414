package center_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/punctual/punctual/jobs/internal/wire"
	"github.com/punctual/punctual/jobs/internal/xxltest"
	"github.com/punctual/punctual/jobs/xxl"
)

// A tally does the work of a test's handlers on any worker, and counts it.
type tally struct {
	testOver <-chan struct{}

	mu                            sync.Mutex
	begun, finished, now, mostNow int
}

func (r *rig) newTally() *tally { return &tally{testOver: r.ctx.Done()} }

// work takes as long as params says. If that begins with "deaf ", it ignores ctx,
// as a query to a database may.
func (t *tally) work(ctx context.Context, params string) error {
	interrupted := ctx.Done()
	params, deaf := strings.CutPrefix(params, "deaf ")
	if deaf {
		interrupted = t.testOver
	}
	d, _ := time.ParseDuration(params)
	t.count(func() { t.begun, t.now, t.mostNow = t.begun+1, t.now+1, max(t.mostNow, t.now+1) })
	defer t.count(func() { t.now-- })
	select {
	case <-interrupted:
		return errors.New("interrupted")
	case <-time.After(d):
		t.count(func() { t.finished++ })
		return nil
	}
}

func (t *tally) count(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}

type totals struct{ begun, finished, atOnce int }

func (t *tally) totals() (sum totals) {
	t.count(func() { sum = totals{t.begun, t.finished, t.mostNow} })
	return sum
}

func (t *tally) goHandler(ctx context.Context, run xxl.Run) error { return t.work(ctx, run.Params) }

func (t *tally) javaHandler(ctx context.Context, run wire.RunRequest) error {
	return t.work(ctx, run.Params)
}

// startExecutor starts the model of a Java worker, whose handler is named "work".
func (r *rig) startExecutor(address string, work func(context.Context, wire.RunRequest) error) *xxltest.Executor {
	defer r.pass(0)
	return r.network.StartExecutor(xxltest.ExecutorConfig{
		Address: address, Center: "center:1", Token: token,
		Handlers: map[string]func(context.Context, wire.RunRequest) error{"work": work},
	})
}

// onBothKinds runs test with a way to start Go workers, and then Java ones.
func onBothKinds(t *testing.T, test func(r *rig, work *tally, start func(address string))) {
	t.Run("Go", func(t *testing.T) {
		withRig(t, func(r *rig) {
			work := r.newTally()
			test(r, work, func(address string) { r.startGoWorker(address, work.goHandler) })
		})
	})
	t.Run("Java", func(t *testing.T) {
		withRig(t, func(r *rig) {
			work := r.newTally()
			test(r, work, func(address string) { r.startExecutor(address, work.javaHandler) })
		})
	})
}
