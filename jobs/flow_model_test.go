package jobs_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/punctual/punctual/executor"
	"github.com/punctual/punctual/jobs"
)

// A graph is jobs of which each has its parents among the earlier ones.
type graph struct {
	jobs    []jobs.Job
	parents [][]int
}

func drawGraph(t *rapid.T, prefix string) (g graph) {
	for i := range rapid.IntRange(3, 6).Draw(t, "jobs") {
		j := jobs.Job{Name: fmt.Sprint(prefix, i), Handler: "step", Params: fmt.Sprint(rapid.IntRange(0, 2).Draw(t, "length"), "s")}
		var parents []int
		if i > 0 {
			parents = rapid.SliceOfNDistinct(rapid.IntRange(0, i-1), 1, 3, rapid.ID).Draw(t, "parents")
			j.Join = rapid.IntRange(0, 2).Draw(t, "join") > 0
		}
		for _, parent := range parents {
			g.jobs[parent].Children = append(g.jobs[parent].Children, j.Name)
		}
		g.jobs, g.parents = append(g.jobs, j), append(g.parents, parents)
	}
	return g
}

// successes is the model: how often each job succeeds if the broken ones always fail.
func (g graph) successes(broken func(name string) bool) []int {
	counts := make([]int, len(g.jobs))
	for i, j := range g.jobs {
		ofParents := each(g.parents[i], func(parent int) int { return counts[parent] })
		switch {
		case broken(j.Name):
		case i == 0:
			counts[i] = 1
		case j.Join:
			counts[i] = min(slices.Min(ofParents), 1)
		default:
			for _, n := range ofParents {
				counts[i] += n
			}
		}
	}
	return counts
}

// Whatever the shape of a flow and whichever steps fail, a join runs once if all
// its parents succeed, and has one skipped record if only some have run. Once every
// failure has been run again, the flow is as if nothing had failed.
func TestFlowsAgreeWithAModel(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		var failing sync.Map
		broken := func(name string) bool { _, is := failing.Load(name); return is }
		r.handle("step", func(ctx context.Context, run jobs.Run) error {
			length, _ := time.ParseDuration(run.Params)
			if err := executor.Sleep(ctx, length); err != nil || broken(run.Job) {
				return errBoom
			}
			return nil
		})
		round := 0
		rapid.Check(t, func(t *rapid.T) {
			round++
			g := drawGraph(t, fmt.Sprint(round, "-"))
			for _, j := range g.jobs[1:] {
				if rapid.IntRange(0, 4).Draw(t, "fails") == 4 {
					failing.Store(j.Name, true)
				}
			}
			require.NoError(t, r.Put(ctx, g.jobs...))
			root := r.runNow(g.jobs[0].Name)
			runs := g.check(t, r, root, broken)
			failing.Clear()
			for _, run := range runs {
				if run.State == jobs.Failed {
					_, err := r.Rerun(ctx, run.ID)
					require.NoError(t, err)
				}
			}
			g.check(t, r, root, broken)
		})
	})
}

func (g graph) check(t *rapid.T, r *rig, root jobs.Run, broken func(string) bool) []jobs.Run {
	r.clock.Advance(2 * time.Minute)
	runs, err := r.Flow(ctx, root.ID)
	require.NoError(t, err)
	byJob := map[string][]jobs.Run{}
	for _, run := range runs {
		require.False(t, run.State.Open())
		require.Equal(t, root.Planned, run.Planned)
		byJob[run.Job] = append(byJob[run.Job], run)
	}
	count := func(i int, state jobs.State) (n int) {
		for _, run := range byJob[g.jobs[i].Name] {
			if run.State == state {
				n++
			}
		}
		return n
	}
	for i, want := range g.successes(broken) {
		j := g.jobs[i]
		require.Equal(t, want, count(i, jobs.Succeeded), j.Name)
		if !j.Join {
			continue
		}
		reached := slices.ContainsFunc(g.parents[i], func(parent int) bool { return len(byJob[g.jobs[parent].Name]) > 0 })
		require.Equal(t, reached, len(byJob[j.Name]) > 0, "%s is dropped without a record", j.Name)
		require.LessOrEqual(t, count(i, jobs.Skipped), 1, j.Name)
	}
	return runs
}
