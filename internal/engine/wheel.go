package engine

import (
	"math/bits"
	"time"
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
	cursor time.Duration // never past the start of an occupied slot
	levels [levels]*level
	spares spares

	// Taking an entry out of its bucket misses the cache. Several at once take
	// little longer than one, so discarded entries wait here.
	discarded [32]*Entry
	discards  int
}

// place says in which bucket an entry is. Its due time cannot, as that may have been put off.
type place uint16

const unparked place = 0

func placeOf(level, slot int) place { return place(1 + level*slots + slot) }

func (w *wheel) at(p place) (*level, int) { return w.levels[(p-1)/slots], int((p - 1) % slots) }

type level struct {
	buckets  [slots]bucket
	occupied [slots / 64]uint64
}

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

// wakeFor returns when a bucket of this size, holding this due time, needs attention.
func wakeFor(k int, due time.Duration, size int) time.Duration {
	if size < crowded || k == 0 {
		return due
	}
	return (due>>shift(k) - 1) << shift(k)
}

// find returns the place for a due time, and when its bucket would need attention
// with one more entry. If the time is too soon for any, the place is unparked.
func (w *wheel) find(due time.Duration) (place, time.Duration) {
	k := w.levelFor(due)
	if k < 0 {
		return unparked, 0
	}
	if w.levels[k] == nil {
		w.levels[k] = new(level)
	}
	i := int(due>>shift(k)) & (slots - 1)
	return placeOf(k, i), wakeFor(k, due, w.levels[k].buckets[i].size+1)
}

func (w *wheel) put(e *Entry, p place) {
	l, i := w.at(p)
	b := &l.buckets[i]
	if b.size == 0 {
		l.occupied[i/64] |= 1 << (i % 64)
		b.earliest = e.due
	}
	b.earliest, e.place = min(b.earliest, e.due), p
	b.push(e, &w.spares)
}

// add parks e and returns when its bucket needs attention. It declines, and
// returns false, if e is due too soon or that time would be before notBefore.
func (w *wheel) add(e *Entry, notBefore time.Duration) (time.Duration, bool) {
	p, wake := w.find(e.due)
	if p == unparked || wake < notBefore {
		return 0, false
	}
	w.put(e, p)
	return wake, true
}

// move gives a parked entry a new time. It declines as add does.
//
// An entry that is put off stays where it is, and is filed again when its bucket
// is opened. So a deadline that keeps moving costs little.
func (w *wheel) move(e *Entry, due, notBefore time.Duration) bool {
	if l, i := w.at(e.place); due >= l.buckets[i].earliest {
		e.due = due
		return true
	}
	p, wake := w.find(due)
	if p == unparked || wake < notBefore {
		return false
	}
	w.remove(e)
	e.due = due
	w.put(e, p)
	return true
}

// discard is remove for an entry that will never be added again.
func (w *wheel) discard(e *Entry) {
	w.discarded[w.discards] = e
	w.discards++
	if w.discards == len(w.discarded) {
		w.flush()
	}
}

func (w *wheel) flush() {
	for _, e := range w.discarded[:w.discards] {
		w.remove(e)
	}
	clear(w.discarded[:w.discards])
	w.discards = 0
}

func (w *wheel) remove(e *Entry) {
	l, i := w.at(e.place)
	b := &l.buckets[i]
	end := b.at(b.size - 1)
	last := *end
	*b.at(int(e.index)), last.index, e.place = last, e.index, unparked
	*end = nil
	w.trim(l, i, 1)
}

func (w *wheel) trim(l *level, i, count int) {
	l.buckets[i].trim(count, &w.spares)
	if l.buckets[i].size == 0 {
		l.occupied[i/64] &^= 1 << (i % 64)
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
			wake = min(wake, wakeFor(k, b.earliest, b.size))
			if n := following.size; n > 0 { // if crowded, it opens before b is due
				wake = min(wake, wakeFor(k, following.earliest, n))
			}
		}
	}
	return earliest, wake
}

// pull appends to out, in no order, every entry that is due by now and some
// that are nearby. Of entries in buckets that could wait, it moves about budget.
//
// But with inSteps it stops at a burst. If that is due, pull takes only a
// budget of it, to be run while it is in the cache, and returns true.
func (w *wheel) pull(now time.Duration, budget int, inSteps bool, out []*Entry) ([]*Entry, bool) {
	w.flush()
	for left := budget; ; {
		k, i := w.open(now, left > 0)
		if k < 0 {
			return out, false
		}
		b := &w.levels[k].buckets[i]
		count := b.size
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

// lower moves at least count entries of an open bucket to the levels below, or to out.
func (w *wheel) lower(k, i, count int, out []*Entry) []*Entry {
	for l := w.levels[k]; count > 0; {
		moving := l.buckets[i].tail()
		for _, e := range moving {
			e.place = unparked
			if _, parked := w.add(e, 0); !parked {
				out = append(out, e)
			}
		}
		clear(moving)
		w.trim(l, i, len(moving))
		count -= len(moving)
	}
	return out
}

// open moves the cursor towards now and returns the first bucket that is less than
// two slots ahead of it, or level -1. Unless early, its slot has begun.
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
	w.flush()
	for _, l := range w.levels {
		for i := 0; l != nil && i < slots; i++ {
			for j := range l.buckets[i].size {
				visit(*l.buckets[i].at(j))
			}
		}
	}
}
