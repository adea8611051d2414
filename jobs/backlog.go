package jobs

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/node"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/when"
)

// Backlog is the work of one handler or one app that is not getting done.
type Backlog struct {
	Handler string    `json:"handler,omitempty"` // empty if App is set
	App     string    `json:"app,omitempty"`
	Due     int       `json:"due"`             // runs, retries and requests that are due and have not started; a job's are counted up to about 100,000
	Oldest  time.Time `json:"oldest,omitzero"` // when the first of them was due
	Stuck   int       `json:"stuck"`           // runs whose handlers ignore the end of their context
}

// maxBacklog keeps counting quick.
const maxBacklog = 100_000

// Backlogs lists the handlers and apps that have due work or stuck runs, by name. All
// that is due and has not started counts, whatever holds it back: [Scheduler.Waiting]
// says what that is.
func (s *Scheduler) Backlogs(ctx context.Context) ([]Backlog, error) {
	return read(ctx, s, func(r storage.Reader) ([]Backlog, error) {
		sums := map[node.Work]Backlog{}
		for _, part := range r.Backlogs(0, s.book().NowIn(r), maxBacklog) {
			if storage.IsSystem(part.Queue) {
				continue
			}
			work := node.WorkOf(part.Queue, part.App)
			sum := sums[work]
			sum.Handler, sum.App = work.Handler, work.App
			if part.Kind == storage.StuckRuns {
				sum.Stuck += part.Count
			} else {
				sum.Due += part.Count
				sum.Oldest = when.Earliest(sum.Oldest, part.Oldest)
			}
			sums[work] = sum
		}
		return slices.SortedFunc(maps.Values(sums), func(a, b Backlog) int {
			return cmp.Or(cmp.Compare(a.App, b.App), cmp.Compare(a.Handler, b.Handler))
		}), nil
	})
}
