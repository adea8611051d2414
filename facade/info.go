package facade

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/punctual/punctual/internal/clocks"
	"github.com/punctual/punctual/internal/engine"
)

// Info is a task at one instant.
type Info struct {
	Handle   *Handle
	Name     string // the task's name, else its function's name
	Tags     []string
	Schedule string    // in words
	Next     time.Time // as Handle.Next
	Paused   bool
	Running  int // attempts under way

	// Of the attempt that ended last.
	LastRun      time.Time // when it started
	LastDuration time.Duration
	LastError    error

	Runs     int // attempts that have ended
	Failures int // those among them that failed
	Misses   int // planned times that passed with no run of their own
	Skips    int // runs held back by an overlap, a pause or another replica
}

// Info describes the task, also after it has completed.
func (h *Handle) Info() Info { return describeTask(h.snapshot(), h.schedule().clocks.Now()) }

func describeTask(snapshot engine.Snapshot, now clocks.Instant) Info {
	h := (*Handle)(snapshot.Entry)
	e := h.view(now)
	defer e.unlock()
	p, x := e.progress, e.progress.extra
	info := Info{
		Handle: h, Name: snapshot.Name(), Tags: slices.Clone(e.tags), Schedule: e.timing().String(),
		Next: e.nextTime(snapshot), Paused: e.isPaused(), Running: p.running(),
		LastDuration: p.lastDuration, LastError: x.outcome,
		Runs: p.runs, Failures: x.failures, Misses: x.misses, Skips: x.skips,
	}
	if p.runs > 0 {
		info.LastRun = e.wallTime(p.lastStart)
	}
	if p.runs > 0 && e.kind == calendar {
		info.LastRun = info.LastRun.In(e.location)
	}
	return info
}

func (e *edit) nextTime(snapshot engine.Snapshot) time.Time {
	if !snapshot.HasNext {
		return time.Time{}
	}
	return e.show(snapshot.Next)
}

// Tasks describes every task that has not ended, soonest first. Those with no
// next time come last.
func (s *Schedule) Tasks() []Info {
	infos, _ := s.Find(Query{})
	return infos
}

// Query chooses tasks for [Schedule.Find]. The zero value takes all.
type Query struct {
	Text    string // is part of the name or of a tag, in any case
	Failing bool   // the last attempt failed
	Paused  bool   // by its handle or with the schedule
	Offset  int    // how many matches to leave out
	Limit   int    // how many to return after those; zero means all
}

// Find returns one page of [Schedule.Tasks], and how many tasks match in all.
// Among very many tasks it is much cheaper, as it describes only that page.
func (s *Schedule) Find(q Query) (page []Info, total int) {
	q.Text, q.Offset = strings.ToLower(strings.TrimSpace(q.Text)), max(q.Offset, 0)
	keep := math.MaxInt
	if q.Limit > 0 && q.Limit < keep-q.Offset {
		keep = q.Offset + q.Limit
	}
	snapshots, total := s.list(keep, q.matches)
	snapshots = snapshots[min(q.Offset, len(snapshots)):]
	page = make([]Info, len(snapshots))
	now := s.clocks.Now()
	for i, snapshot := range snapshots {
		page[i] = describeTask(snapshot, now)
	}
	return page, total
}

func (q Query) matches(snapshot engine.Snapshot) bool {
	if q.Text == "" && !q.Failing && !q.Paused {
		return true
	}
	e := (*Handle)(snapshot.Entry).view(clocks.Instant{})
	defer e.unlock()
	if q.Failing && e.progress.extra.outcome == nil || q.Paused && !e.isPaused() {
		return false
	}
	hasText := func(s string) bool { return strings.Contains(strings.ToLower(s), q.Text) }
	return q.Text == "" || slices.ContainsFunc(e.tags, hasText) || hasText(snapshot.Name())
}

// list returns the soonest of the tasks that match, at most keep of them, and how many match.
func (s *Schedule) list(keep int, match func(engine.Snapshot) bool) (soonest []engine.Snapshot, total int) {
	trim := func() {
		slices.SortFunc(soonest, engine.Snapshot.Compare)
		soonest = soonest[:min(len(soonest), keep)]
	}
	s.group.Each(func(snapshot engine.Snapshot) {
		if !match(snapshot) {
			return
		}
		total++
		if len(soonest) == total-1 || snapshot.Compare(soonest[keep-1]) < 0 {
			soonest = append(soonest, snapshot) // until the first trim, every match
		}
		if len(soonest)/2 > keep {
			trim()
		}
	})
	trim()
	return soonest, total
}
