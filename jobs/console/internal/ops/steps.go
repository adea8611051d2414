package ops

import (
	"context"
	"slices"

	"github.com/punctual/punctual/jobs"
	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/catalog"
	"github.com/punctual/punctual/jobs/internal/node"
)

// A picture of a flow shows at most this many steps, and follows at most this many
// jobs upstream. A larger one could not be read, and would be slow to load.
const (
	maxSteps     = 60
	maxAncestors = 12
)

// Steps is a flow as jobs that lead to each other.
type Steps struct {
	List []Step // empty unless there are at least two
	More bool   // some are left out
}

// Step is a job in a flow. Its children may include jobs that are not listed.
type Step struct {
	Job      string
	Children []string
	Join     bool
	Gone     bool      // the job has been deleted
	Run      *jobs.Run // that gives the step its state; nil if there is none
}

// StepsOfJob gives the flows that a job is part of, with each job's latest run.
func (a Actor) StepsOfJob(ctx context.Context, job jobs.JobInfo) (Steps, error) {
	ancestors, more, err := catalog.Ancestors(ctx, a.book(), job.Name, maxAncestors)
	if err != nil || len(ancestors)+len(job.Children) == 0 {
		return Steps{}, err
	}
	steps, err := a.stepsFrom(ctx, append([]string{job.Name}, ancestors...))
	if err != nil {
		return Steps{}, err
	}
	names := make([]string, len(steps.List))
	for i, step := range steps.List {
		names[i] = step.Job
	}
	latest, err := a.scheduler.RecentRuns(ctx, names, 1)
	for i, name := range names {
		if runs := latest[name]; len(runs) > 0 && a.User.Sees(runs[0].App) {
			steps.List[i].Run = &runs[0]
		}
	}
	steps.More = steps.More || more
	return steps.unlessAlone(), err
}

// StepsOfRun gives the flow that a run is in: what has run, and what is still to.
func (a Actor) StepsOfRun(ctx context.Context, run jobs.Run) (Steps, error) {
	if run.Flow == 0 && (run.State == jobs.Missed || run.State == jobs.Skipped) {
		return Steps{}, nil // it has started no flow
	}
	runs, err := a.Flow(ctx, run.ID)
	if err != nil {
		return Steps{}, err
	}
	byJob, jobOf := map[string][]jobs.Run{}, map[int64]string{}
	var names []string
	for _, member := range runs {
		if byJob[member.Job] == nil {
			names = append(names, member.Job)
		}
		byJob[member.Job], jobOf[member.ID] = append(byJob[member.Job], member), member.Job
	}
	steps, err := a.stepsFrom(ctx, names)
	if err != nil {
		return Steps{}, err
	}
	// The jobs may have been changed since, and what did happen must still show.
	for _, name := range names[:min(len(names), maxSteps)] {
		if steps.find(name) == nil {
			steps.List = append(steps.List, Step{Job: name, Gone: true})
		}
		steps.find(name).Run = runToShow(byJob[name])
	}
	for _, member := range runs {
		if parent := steps.find(jobOf[member.Parent]); parent != nil && member.State != jobs.Skipped && !slices.Contains(parent.Children, member.Job) {
			parent.Children = append(slices.Clip(parent.Children), member.Job)
		}
	}
	return steps.unlessAlone(), nil
}

func (a Actor) stepsFrom(ctx context.Context, names []string) (Steps, error) {
	specs, more, err := catalog.Descendants(ctx, a.book(), names, maxSteps)
	steps := Steps{More: more}
	for _, spec := range specs {
		if a.User.Sees(spec.App) {
			steps.List = append(steps.List, Step{Job: spec.Name, Children: spec.Children, Join: spec.Join})
		}
	}
	return steps, err
}

func (s Steps) find(job string) *Step {
	if i := slices.IndexFunc(s.List, func(step Step) bool { return step.Job == job }); i >= 0 {
		return &s.List[i]
	}
	return nil
}

func (s Steps) unlessAlone() Steps {
	if len(s.List) < 2 {
		return Steps{}
	}
	return s
}

// runToShow picks one of a job's runs in a flow to stand for its step: an open one, else
// a failure that has not been run again, else the last.
func runToShow(runs []jobs.Run) *jobs.Run {
	for _, tells := range []func(jobs.Run) bool{func(run jobs.Run) bool { return run.State.Open() }, stopsTheFlow} {
		if i := slices.IndexFunc(runs, tells); i >= 0 {
			return &runs[i]
		}
	}
	return &runs[len(runs)-1]
}

// stopsTheFlow reports whether a run did not succeed, and nobody has rerun it yet.
func stopsTheFlow(run jobs.Run) bool {
	return (run.State == jobs.Failed || run.State == jobs.Canceled) && run.RerunAs == 0
}

// Open reports whether any step is under way.
func (s Steps) Open() bool {
	return slices.ContainsFunc(s.List, func(step Step) bool { return step.Run != nil && step.Run.State.Open() })
}

// Failed lists the runs at which the flow has stopped, and can go on from.
func (s Steps) Failed() (runs []jobs.Run) {
	for _, step := range s.List {
		if step.Run != nil && stopsTheFlow(*step.Run) && !step.Gone {
			runs = append(runs, *step.Run)
		}
	}
	return runs
}

// book gives the reads of stored jobs that package jobs does not offer.
func (a Actor) book() *book.Book { return (*node.Scheduler)(a.scheduler).Host().Book }
