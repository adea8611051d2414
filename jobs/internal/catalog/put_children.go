package catalog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/ledger"
)

// checkChildren refuses children that do not exist or that lead back to their parent.
func (p *Put) checkChildren(e *edit) {
	children := p.loadFamily(e)
	const onPath, finished = 1, 2
	visited := map[string]int{}
	var path []string
	var visit func(name string)
	visit = func(name string) {
		visited[name], path = onPath, append(path, name)
		for i, child := range children[name] {
			if _, exists := children[child]; !exists {
				p.fail(name, check.Invalid(check.ChildField(i), "there is no job %q", child))
			} else if visited[child] == onPath {
				p.failCycle(path[slices.Index(path, child):])
			} else if visited[child] != finished {
				visit(child)
			}
		}
		visited[name], path = finished, path[:len(path)-1]
	}
	for _, job := range p.outlines {
		if len(job.children) > 0 && visited[job.name] == 0 {
			visit(job.name)
		}
	}
}

// failCycle reports a cycle as a fault of one of its jobs that is being put. There always is
// one, since the stored jobs have no cycle among them.
func (p *Put) failCycle(cycle []string) {
	first := max(slices.IndexFunc(cycle, func(name string) bool { return p.byName[name] != nil }), 0)
	cycle = slices.Concat(cycle[first:], cycle[:first+1])
	index := slices.Index(cmp.Or(p.byName[cycle[0]], &outline{}).children, cycle[1])
	p.fail(cycle[0], check.Invalid(check.ChildField(index), "makes a cycle: %.500s", strings.Join(cycle, " → ")))
}

// loadFamily maps each job that can be reached from those being put to its children.
func (p *Put) loadFamily(e *edit) map[string][]string {
	children := map[string][]string{}
	var wanted []string
	for _, job := range p.outlines {
		if len(job.children) > 0 {
			children[job.name], wanted = job.children, append(wanted, job.children...)
		}
	}
	for _, name := range wanted {
		if job := p.byName[name]; job != nil {
			children[name] = job.children
		}
	}
	for len(wanted) > 0 {
		rows := e.Tx.JobsByName(slices.DeleteFunc(wanted, func(name string) bool { _, known := children[name]; return known }))
		wanted = nil
		for _, row := range rows {
			if job, _ := ledger.Decode(row); !row.Deleted {
				children[row.Name], wanted = job.Children, append(wanted, job.Children...)
			}
		}
	}
	return children
}
