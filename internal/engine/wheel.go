package engine

import (
	"math/bits"
	"time"

	"github.com/punctual/punctual/internal/indexed"
)

// A slot is 1 ms wide at level 0 and 64 times wider at each level above: 67 ms,
// 4.3 s, 4.6 min, 4.9 h, 13 days and 2.3 years. An entry goes to the highest
// level at which it is at least two slots ahead. So a bucket can be opened a
// whole slot early and emptied into the levels below in small steps.
const (
	tickBits  = 20
	levelBits = 6
	levels    = 7
	slots     = 2 << levelBits

	tick = 1 << tickBits * time.Nanosecond
	// nearby is how soon an entry must be due to leave the wheel.
	nearby = 2 * tick
	// crowded is the size from which a bucket is worth waking early for.
	crowded = 256
	// burstSize is the size from which the entries of one tick are a burst.
	burstSize = 4096
)

// wheel is a hierarchical timing wheel. It has no lock and reads no clock.
type wheel struct {
	cursor time.Duration // the time from which slots are counted; never past the start of an occupied one
	levels [levels]*level
}

// place is the number of the bucket that an entry is parked in. It cannot be worked
// out from the due time, because an entry that is put off stays in its old bucket.
type place uint16

const unparked place = 0

func (w *wheel) bucket(p place) *bucket { return &w.levels[(p-1)/slots].buckets[(p-1)%slots] }

// bucket is a set of entries, each of which knows its index.
type bucket struct {
	indexed.Stack[*Entry]
	earliest time.Duration // no entry is due before it
}

var spares indexed.Spares[*Entry]

type level struct {
	buckets  [slots]bucket
	occupied [slots / 64]uint64
}

func (l *level) vacate(i int) { l.occupied[i/64] &^= 1 << (i % 64) }

func shift(level int) int { return tickBits + levelBits*level }

// levelFor returns the level for a due time, or -1 if it is too soon for any.
func (w *wheel) levelFor(due time.Duration) int {
	if due <= w.cursor {
		return -1
	}
	k := min((bits.Len64(uint64(due-w.cursor)>>tickBits|1)-1)/levelBits, levels-1)
	if due>>shift(k)-w.cursor>>shift(k) < 2 {
		k--
	}
	return k
}

// wakeFor returns when a bucket of level k must be opened. A small one can wait until
// its first entry is due. A crowded one opens a slot early, to be emptied in steps.
func wakeFor(k int, due time.Duration, size int) time.Duration {
	if size < crowded || k == 0 {
		return due
	}
	return (due>>shift(k) - 1) << shift(k)
}

// file parks an entry, new or parked already, for a due time. It declines if that
// is too soon for any bucket, or if its bucket would need attention before notBefore.
//
// An entry that is put off stays where it is, and is filed again when that bucket
// is opened. So a deadline that keeps moving costs little.
func (w *wheel) file(e *Entry, due, notBefore time.Duration) bool {
	if e.place != unparked && due >= w.bucket(e.place).earliest {
		e.due = due
		return true
	}
	k := w.levelFor(due)
	if k < 0 {
		return false
	}
	if w.levels[k] == nil {
		w.levels[k] = new(level)
	}
	l, i := w.levels[k], int(due>>shift(k))&(slots-1)
	b := &l.buckets[i]
	if wakeFor(k, due, b.Len()+1) < notBefore {
		return false
	}
	if e.place != unparked {
		w.remove(e)
	}
	if b.Len() == 0 {
		l.occupied[i/64] |= 1 << (i % 64)
		b.earliest = due
	}
	b.earliest = min(b.earliest, due)
	e.due, e.place, e.index = due, place(1+k*slots+i), int32(b.Len())
	b.Push(e, &spares)
	return true
}

// wake returns when the bucket of an entry that was just filed must be opened.
func (w *wheel) wake(e *Entry) time.Duration {
	return wakeFor(int(e.place-1)/slots, e.due, w.bucket(e.place).Len())
}

func (w *wheel) remove(e *Entry) {
	p := e.place
	b := w.bucket(p)
	if last := b.Pop(&spares); last != e {
		*b.At(int(e.index)), last.index = last, e.index
	}
	e.place = unparked
	if b.Len() == 0 {
		w.levels[(p-1)/slots].vacate(int(p-1) % slots)
	}
}

// first returns the index of the level's earliest occupied bucket, or -1.
func (w *wheel) first(k int) int {
	l := w.levels[k]
	if l == nil || l.occupied[0]|l.occupied[1] == 0 {
		return -1
	}
	for i := int(w.cursor>>shift(k)) & (slots - 1); ; i = (i | 63 + 1) & (slots - 1) {
		if rest := l.occupied[i/64] >> (i % 64); rest != 0 {
			return i + bits.TrailingZeros64(rest)
		}
	}
}

// bounds returns a time before which nothing is due, and when to call pull.
func (w *wheel) bounds() (earliest, wake time.Duration) {
	earliest, wake = never, never
	for k, l := range w.levels {
		if i := w.first(k); i >= 0 {
			b, following := &l.buckets[i], &l.buckets[(i+1)%slots]
			earliest = min(earliest, b.earliest)
			wake = min(wake, wakeFor(k, b.earliest, b.Len()))
			if n := following.Len(); n > 0 { // if crowded, it opens before b is due
				wake = min(wake, wakeFor(k, following.earliest, n))
			}
		}
	}
	return earliest, wake
}

// pull appends to out, in no order, every entry that is due by now and some that
// are nearby. It also moves about budget entries down from buckets that are not yet due.
//
// With inSteps, pull stops at a burst instead of taking it whole. If the burst is
// due, pull takes budget entries of it and returns true. The caller runs those while
// they are in the processor's cache, and then pulls again.
func (w *wheel) pull(now time.Duration, budget int, inSteps bool, out []*Entry) ([]*Entry, bool) {
	for left := budget; ; {
		k, i := w.open(now, left > 0)
		if k < 0 {
			return out, false
		}
		b := &w.levels[k].buckets[i]
		count := b.Len()
		switch {
		case inSteps && k == 0 && count >= burstSize:
			if b.earliest > now {
				return out, false
			}
			return w.lower(k, i, budget, out), true
		case k > 0 && b.earliest>>shift(k) > now>>shift(k): // level 0 moves whole, to be sorted at once
			count = min(count, left)
		}
		out, left = w.lower(k, i, count, out), left-count
	}
}

// lower moves count entries of an open bucket to the levels below, or to out.
func (w *wheel) lower(k, i, count int, out []*Entry) []*Entry {
	b := &w.levels[k].buckets[i]
	for range count {
		e := b.Pop(&spares)
		e.place = unparked
		if !w.file(e, e.due, 0) {
			out = append(out, e)
		}
	}
	if b.Len() == 0 {
		w.levels[k].vacate(i)
	}
	return out
}

// open returns the bucket to empty next: the earliest whose slot has begun or, with
// early, is the next to begin. If there is none, level is -1. It also moves the cursor
// to now, or to the start of that bucket's slot if that is sooner.
func (w *wheel) open(now time.Duration, early bool) (level, index int) {
	level = -1
	soonest := never
	for k, l := range w.levels {
		if i := w.first(k); i >= 0 {
			slot := l.buckets[i].earliest >> shift(k)
			ahead := slot - now>>shift(k)
			if start := slot << shift(k); start <= soonest && (ahead <= 0 || early && ahead == 1) {
				level, index, soonest = k, i, start
			}
		}
	}
	w.cursor = max(w.cursor, min(now, soonest))
	return level, index
}

// each visits every entry. The wheel must not change meanwhile.
func (w *wheel) each(visit func(*Entry)) {
	for _, l := range w.levels {
		for i := 0; l != nil && i < slots; i++ {
			for j := range l.buckets[i].Len() {
				visit(*l.buckets[i].At(j))
			}
		}
	}
}
