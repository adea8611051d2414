package ops

import (
	"context"
	"fmt"
	"slices"

	"github.com/punctual/punctual/jobs"
)

// RunControl is what can be done to all the runs that match a query, as the audit trail words it.
type RunControl string

const (
	RerunAll  RunControl = "reran"
	CancelAll RunControl = "canceled"
)

// AppliesTo reports whether the control acts on runs in a state: a cancel on open runs, and a rerun on ended ones.
func (c RunControl) AppliesTo(state jobs.State) bool { return state.Open() == (c == CancelAll) }

// FiltersRuns reports whether a query leaves any run out, its paging aside.
func FiltersRuns(query jobs.RunQuery) bool {
	return query.Job != "" || query.Tenant != "" || query.Apps != nil || query.States != nil ||
		!query.From.IsZero() || !query.To.IsZero() || !query.EndedFrom.IsZero() || !query.EndedTo.IsZero()
}

// StateCount is how many runs are in one state.
type StateCount struct {
	State jobs.State
	Count int
}

// CountAffected counts the runs of a query that a control applies to, by state and in
// all: for a cancel the open ones, and for a rerun the ended ones that have had none.
func (a Actor) CountAffected(ctx context.Context, control RunControl, query jobs.RunQuery) (byState []StateCount, total int, _ error) {
	asked := query.States
	query.Apps, query.NotRerun = a.within(query.Apps), control == RerunAll
	for _, state := range jobs.States() {
		if !control.AppliesTo(state) || asked != nil && !slices.Contains(asked, state) {
			continue
		}
		query.States = []jobs.State{state}
		count, err := a.scheduler.CountRuns(ctx, query)
		if err != nil {
			return nil, 0, err
		}
		if count > 0 {
			byState, total = append(byState, StateCount{state, count}), total+count
		}
	}
	return byState, total, nil
}

// ControlRuns reruns or cancels the runs of a query, and returns how many that was.
// If it fails partway, its error says how far it got.
func (a Actor) ControlRuns(ctx context.Context, control RunControl, query jobs.RunQuery) (int, error) {
	query.Apps = a.within(query.Apps)
	apply := a.scheduler.RerunAll
	if control == CancelAll {
		apply = a.scheduler.CancelAll
	}
	count, err := apply(ctx, query)
	if count == 0 {
		return 0, err
	}
	action, detail := string(control)+" runs", fmt.Sprintf("%d in all", count)
	if query.Tenant != "" {
		detail += ", of the tenant " + query.Tenant
	}
	if query.Job != "" {
		a.recordJob(ctx, action, query.Job, detail)
	} else {
		a.record(ctx, action, "", detail)
	}
	if err != nil {
		a.Logger.WarnContext(ctx, "console stopped partway through the runs that match", "error", err)
		failure := Explain(err)
		return count, Refuse(failure.Status, fmt.Sprintf("%s %d and then stopped, so ask again for the rest: %s", control, count, failure.Message))
	}
	return count, nil
}
