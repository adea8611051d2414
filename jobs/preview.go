package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/internal/trigger"
	"github.com/punctual/punctual/jobs/internal/when"
)

// Preview is what a trigger would do if it were put now.
type Preview struct {
	Description string      `json:"description"` // in plain English
	Times       []time.Time `json:"times"`       // in the trigger's zone; for a fixed delay, as if runs took no time
}

// Preview checks a trigger and gives its next n times. A fault is a *[FieldError].
func (s *Scheduler) Preview(ctx context.Context, t Trigger, n int) (Preview, error) {
	return s.PreviewIn(ctx, "", t, n)
}

// PreviewIn is Preview for a trigger that is to be put in the named job. If the
// job has it already, its interval and its limit go on from where they are, and
// it may have no time left.
func (s *Scheduler) PreviewIn(ctx context.Context, job string, t Trigger, n int) (Preview, error) {
	description, err := t.Describe()
	if err != nil {
		return Preview{}, err
	}
	p, _ := trigger.NewPlan(t.Tidy()) // Describe has found no fault
	return read(ctx, s, func(r storage.Reader) (Preview, error) {
		if fault := ledger.NewCalendars(r).Attach(&p); fault != nil {
			return Preview{}, fault
		}
		now := s.Now()
		c, kept := keptCursor(r, job, &p, now)
		if !kept {
			c = p.Begin(now, time.Time{})
		}
		if !kept && c.Next.IsZero() && p.NeedsATime() {
			return Preview{}, p.NeverFires(now)
		}
		preview := Preview{Description: description, Times: []time.Time{}}
		for len(preview.Times) < min(n, MaxPage) && !c.Next.IsZero() {
			at := c.Next
			preview.Times = append(preview.Times, at.In(p.Location))
			p.Pass(&c, at, at, true)
			if p.FixedDelay != 0 {
				p.Delay(&c, at)
			}
		}
		return preview, nil
	})
}

// keptCursor finds the cursor that a plan would keep in a job, moved up to now.
func keptCursor(r storage.Reader, name string, p *trigger.Plan, now time.Time) (_ trigger.Cursor, kept bool) {
	if name == "" {
		return trigger.Cursor{}, false
	}
	j, err := ledger.ReadJob(r, name)
	if err != nil { // there is no such job yet
		return trigger.Cursor{}, false
	}
	i := slices.IndexFunc(j.Plans, func(old trigger.Plan) bool { return trigger.Identity(old.Trigger) == trigger.Identity(p.Trigger) })
	if i < 0 {
		return trigger.Cursor{}, false
	}
	c := j.Cursors[i]
	if c.Awaiting.IsZero() {
		p.Seek(&c, when.Latest(now, j.Latest))
	} else {
		p.Delay(&c, now)
	}
	return c, true
}
