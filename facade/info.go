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
func (h *Handle) Info() Info {
	v := h.task().viewNow()
	defer v.mu.Unlock()
	return v.info(h.entry.Snapshot())
}

func (v *view) info(entry engine.Snapshot) Info {
	p, x := v.readProgress(), v.readExtra()
	info := Info{
		Handle: (*Handle)(v.task), Name: v.label(), Tags: slices.Clone(v.tags), Schedule: v.timing().String(),
		Next: v.nextTime(entry), Paused: v.isPaused(), Running: v.running(),
		LastDuration: p.lastDuration, LastError: x.lastError,
		Runs: p.attempts, Failures: x.failures, Misses: x.misses, Skips: x.skips,
	}
	if p.attempts > 0 {
		info.LastRun = v.wallTime(p.lastStart)
	}
	if p.attempts > 0 && v.kind == byCalendar {
		info.LastRun = info.LastRun.In(v.location)
	}
	return info
}

// nextTime is [Handle.Next], given a snapshot of the task's entry.
func (v *view) nextTime(entry engine.Snapshot) time.Time {
	when, known := v.soonest()
	if !known || entry.HasEnded() {
		return time.Time{}
	}
	return v.show(when)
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
		page[i] = describe(snapshot, now)
	}
	return page, total
}

func describe(entry engine.Snapshot, now clocks.Instant) Info {
	v := view{taskOf(entry.Entry), now}
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.info(entry)
}

func (q Query) matches(t *task) bool {
	if q.Text == "" && !q.Failing && !q.Paused {
		return true
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if q.Failing && t.readExtra().lastError == nil || q.Paused && !t.isPaused() {
		return false
	}
	hasText := func(s string) bool { return strings.Contains(strings.ToLower(s), q.Text) }
	return q.Text == "" || slices.ContainsFunc(t.tags, hasText) || hasText(t.label())
}

// list returns the soonest of the tasks that match, at most keep of them, and how many match.
func (s *Schedule) list(keep int, match func(*task) bool) (soonest []engine.Snapshot, total int) {
	trim := func() {
		slices.SortFunc(soonest, engine.Snapshot.Compare)
		soonest = soonest[:min(len(soonest), keep)]
	}
	s.group.Each(func(snapshot engine.Snapshot) {
		if !match(taskOf(snapshot.Entry)) {
			return
		}
		total++
		// After a trim, soonest[keep-1] is the latest that can still be in the result.
		if untrimmed := len(soonest) == total-1; untrimmed || snapshot.Compare(soonest[keep-1]) < 0 {
			soonest = append(soonest, snapshot)
		}
		if len(soonest)/2 > keep {
			trim()
		}
	})
	trim()
	return soonest, total
}
