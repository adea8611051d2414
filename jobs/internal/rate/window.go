// Package rate keeps the latest starts of a job or a tenant, to tell when its rate
// allows the next. It reads no clock and no store.
package rate

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/punctual/punctual/jobs/internal/when"
	"github.com/punctual/punctual/jobs/model"
)

// A Window holds the times of the last Rate.Starts starts. One more may follow once
// the oldest of those is Rate.Per old. With the zero rate it holds nothing, and
// allows everything.
//
// After a rate is lowered, the window holds more than that until its next start. Those
// starts must still count if the rate is raised again.
type Window struct {
	rate   model.Rate
	groups []group // the oldest first
	total  int     // of the starts in groups
}

// A group is some starts that count as having been made at one time.
type group struct {
	at    time.Time
	count int
}

// Open reads the text that [Window.Text] gave, which may have been for another rate.
func Open(rate model.Rate, text string, now time.Time) *Window {
	w := &Window{rate: rate}
	if rate.Starts == 0 {
		return w
	}
	var nanos int64
	for field := range strings.FieldsSeq(text) {
		gapText, countText, _ := strings.Cut(field, "*")
		gap, _ := strconv.ParseInt(gapText, textBase, 64) // Text wrote both numbers
		count, _ := strconv.Atoi(countText)
		nanos += gap
		at := time.Unix(0, nanos).UTC()
		if at.After(now.Add(when.Correction)) {
			at = now // the clock was far ahead then
		}
		w.add(at, count)
	}
	return w
}

const (
	// textBase keeps the text short, as it is written with every claim.
	textBase = 36
	// maxGroups bounds the text. Joining groups costs about one part in so many of the rate.
	maxGroups = 64
)

// Text returns what is stored: for each group, the nanoseconds since the group
// before it and its count.
func (w *Window) Text(now time.Time) string {
	for len(w.groups) > maxGroups {
		w.joinCheapest(now)
	}
	var text []byte
	var last int64
	for _, g := range w.groups {
		text = strconv.AppendInt(text, g.at.UnixNano()-last, textBase)
		text = append(text, '*')
		text = strconv.AppendInt(text, int64(g.count), 10)
		text = append(text, ' ')
		last = g.at.UnixNano()
	}
	return string(text)
}

// joinCheapest merges one group into the next, so that its starts count as made later. That
// can only delay further starts, so the rate is never exceeded. It picks the group whose
// merging delays them least.
func (w *Window) joinCheapest(now time.Time) {
	over := now.Add(-w.rate.Per) // starts at or before this time no longer count against the rate
	cheapest, lowestCost := 0, math.Inf(1)
	for i, g := range w.groups[:len(w.groups)-1] {
		delay := w.groups[i+1].at.UnixNano() - max(g.at.UnixNano(), over.UnixNano())
		if cost := float64(g.count) * float64(max(delay, 0)); cost < lowestCost {
			cheapest, lowestCost = i, cost
		}
	}
	w.groups[cheapest+1].count += w.groups[cheapest].count
	w.groups = slices.Delete(w.groups, cheapest, cheapest+1)
}

// endOf is when a group's starts stop counting against the rate.
func (w *Window) endOf(g group) time.Time { return when.Earliest(g.at.Add(w.rate.Per), when.Max) }

// Room is how many attempts may start at now.
func (w *Window) Room(now time.Time) int {
	if w.rate.Starts == 0 {
		return math.MaxInt
	}
	room := w.rate.Starts - w.total
	for _, g := range w.groups {
		if w.endOf(g).After(now) {
			break
		}
		room += g.count
	}
	return max(room, 0)
}

// OpensAt is the earliest time for the next start, which may have passed. It is
// zero if there have been too few starts to hold it back.
func (w *Window) OpensAt() time.Time {
	if w.total < w.rate.Starts {
		return time.Time{}
	}
	stillCounted := w.total
	for _, g := range w.groups {
		if stillCounted -= g.count; stillCounted < w.rate.Starts {
			return w.endOf(g)
		}
	}
	return time.Time{}
}

// EmptyAt is when no start counts against the rate any more. It is zero if there was none.
func (w *Window) EmptyAt() time.Time {
	if w.total == 0 {
		return time.Time{}
	}
	return w.endOf(w.groups[len(w.groups)-1])
}

// Start counts one start, and forgets those before the last Rate.Starts. There was room
// for this one, so those no longer count.
func (w *Window) Start(at time.Time) {
	w.add(at, 1)
	for w.total > w.rate.Starts {
		w.remove(0, min(w.total-w.rate.Starts, w.groups[0].count))
	}
}

func (w *Window) add(at time.Time, count int) {
	i, found := w.search(at)
	if !found {
		w.groups = slices.Insert(w.groups, i, group{at: at})
	}
	w.groups[i].count += count
	w.total += count
}

// Undo takes back a start that was counted at the given time, but never happened.
func (w *Window) Undo(at time.Time) {
	if i, _ := w.search(at); i < len(w.groups) {
		w.remove(i, 1)
	}
}

// Delay corrects the time of a start. A start is counted when its attempt is claimed,
// and its handler begins a little later.
func (w *Window) Delay(claimed, began time.Time) {
	if i, _ := w.search(claimed); i < len(w.groups) && w.groups[i].at.Before(began) {
		w.remove(i, 1)
		w.add(began, 1)
	}
}

// search finds the first group that is not before at.
func (w *Window) search(at time.Time) (index int, isAt bool) {
	return slices.BinarySearchFunc(w.groups, at, func(g group, at time.Time) int { return g.at.Compare(at) })
}

func (w *Window) remove(i, count int) {
	w.total -= count
	w.groups[i].count -= count
	if w.groups[i].count == 0 {
		w.groups = slices.Delete(w.groups, i, i+1)
	}
}
