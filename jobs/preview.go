package jobs

import (
	"context"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/check"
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

// Describe puts the trigger in plain English, without a store. A fault is a *[FieldError].
func (t Trigger) Describe() (string, error) {
	p, fault := trigger.NewPlan(t.tidy().spec())
	if fault != nil {
		return "", fault
	}
	return p.Describe(), nil
}

// Preview checks a trigger and gives its next n times. A fault is a *[FieldError].
func (s *Scheduler) Preview(ctx context.Context, t Trigger, n int) (Preview, error) {
	return s.PreviewIn(ctx, "", t, n)
}

// PreviewIn is Preview for a trigger that is to be put in the named job. If the
// job has it already, its interval and its limit go on from where they are, and
// it may have no time left.
func (s *Scheduler) PreviewIn(ctx context.Context, job string, t Trigger, n int) (Preview, error) {
	p, fault := trigger.NewPlan(t.tidy().spec())
	if fault != nil {
		return Preview{}, fault
	}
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
		preview := Preview{Description: p.Describe(), Times: []time.Time{}}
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
	rows := r.JobsByName([]string{check.Lookup(name)})
	schedules := r.Schedules(ledger.JobIDs(rows))
	infos, _ := describeJobs(rows, schedules) // a job that cannot be read keeps nothing
	if len(infos) == 0 {
		return trigger.Cursor{}, false
	}
	triggers := infos[0].Triggers
	i := slices.IndexFunc(triggers, func(t Trigger) bool { return t.spec().Timing() == p.Timing() })
	if i < 0 {
		return trigger.Cursor{}, false
	}
	c := trigger.DecodeCursors(schedules[0].Cursors, len(triggers))[i]
	if c.Awaiting.IsZero() {
		p.Seek(&c, when.Latest(now, schedules[0].Latest))
	} else {
		p.Delay(&c, now)
	}
	return c, true
}
