package catalog

import (
	"slices"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// PruneWithin has the put delete the other jobs of these apps and this group.
// With neither, it deletes none.
func (p *Put) PruneWithin(apps []string, group string) {
	scope := storage.JobFilter{Group: check.Lookup(group)}
	if len(apps) > 0 {
		scope.Apps = check.Lookups(apps)
	}
	if scope.Apps != nil || scope.Group != "" {
		p.prune = &scope
	}
}

func (p *Put) inScope(job outline) bool {
	return (p.prune.Apps == nil || slices.Contains(p.prune.Apps, job.app)) &&
		(p.prune.Group == "" || p.prune.Group == job.group)
}

// findPruned returns the IDs of the jobs to delete.
func (p *Put) findPruned(e *edit) (ids []int64) {
	if p.prune == nil {
		return nil
	}
	if !slices.ContainsFunc(p.outlines, p.inScope) {
		p.fail("", check.Invalid("prune", "none of the given jobs is of that app or group, so all of its jobs would be deleted"))
		return nil
	}
	filter := *p.prune
	filter.Limit = putPart
	for {
		rows := e.Tx.FindJobs(filter)
		for _, row := range rows {
			if p.byName[row.Name] == nil {
				ids = append(ids, row.ID)
			}
			filter.After = row.Name
		}
		if len(rows) < putPart {
			return ids
		}
	}
}

// deletePruned deletes locked jobs, unless one is the child of a job that stays.
func (p *Put) deletePruned(e *edit, ids []int64) error {
	var pruned []*ledger.Job
	gone := map[string]bool{}
	for _, id := range ids {
		if j := e.Jobs.Get(id); j != nil { // nil only after an error
			e.delete(j)
			pruned = append(pruned, j)
			gone[j.Spec.Name] = true
			p.changes = append(p.changes, model.Change{Job: j.Spec.Name, Action: model.Deleted})
		}
	}
	if len(pruned) == 0 {
		return nil
	}
	for _, job := range p.outlines {
		for i, child := range job.children {
			if gone[child] {
				p.fail(job.name, check.Invalid(check.ChildField(i), "job %q is not among those given, and so would be pruned", child))
			}
		}
	}
	return e.checkOrphans(pruned, p.byName)
}
