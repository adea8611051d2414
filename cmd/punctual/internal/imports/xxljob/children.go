package xxljob

import (
	"slices"
	"strconv"
	"strings"
)

// linkChildren turns lists of IDs into lists of names, without the cycles that
// xxl-job allows and a center refuses.
func linkChildren(sources []*source) {
	byID := map[int64]*source{}
	for _, s := range sources {
		byID[s.id] = s
	}
	for _, s := range sources {
		s.findChildren(byID)
	}
	walk := cycleWalk{onPath: map[*source]bool{}, done: map[*source]bool{}}
	// The walk cuts the link that leads back to where it started. Starting at the jobs
	// whose schedule runs keeps the links from them, so all their children still run.
	for _, running := range []bool{true, false} {
		for _, s := range sources {
			if s.isRunning() == running {
				walk.visit(s)
			}
		}
	}
	for _, s := range sources {
		for _, child := range s.children {
			s.job.Children = append(s.job.Children, child.job.Name)
			child.isChild = true
		}
	}
}

func (s *source) findChildren(byID map[int64]*source) {
	for text := range strings.SplitSeq(s.text("child_jobid"), ",") {
		id, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
		switch child := byID[id]; {
		case strings.TrimSpace(text) == "":
		case err != nil || child == nil:
			s.note("its child %.20q is no job, and was not started in xxl-job either", text)
		case s.leftOut:
			child.note("job %d, which is left out, no longer starts it", s.id)
		case child.leftOut:
			s.note("it no longer starts job %d, which is left out", id)
		case slices.Contains(s.children, child):
			s.note("it lists job %d twice, and now starts it once", id)
		default:
			s.children = append(s.children, child)
		}
	}
}

// cycleWalk follows children depth first, and drops each link to a job on its own path.
type cycleWalk struct{ onPath, done map[*source]bool }

func (w cycleWalk) visit(s *source) {
	if w.done[s] {
		return
	}
	w.onPath[s] = true
	var kept []*source
	for _, child := range s.children {
		if w.onPath[child] {
			s.note("it no longer starts job %d, since that makes a cycle", child.id)
			continue
		}
		w.visit(child)
		kept = append(kept, child)
	}
	s.children = kept
	w.onPath[s] = false
	w.done[s] = true
}
