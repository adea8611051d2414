package engine

import (
	"math/bits"
	"sync"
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

	// nearby is how soon an entry must be due to leave the wheel.
	nearby = 2 << tickBits * time.Nanosecond
	// crowded is the size from which a bucket is worth waking early for.
	crowded = 256
	// keptSize is the largest array that is kept however little of it is used.
	keptSize = 8192
)

// wheel is a hierarchical timing wheel. It has no lock and reads no clock.
type wheel struct {
	cursor time.Duration // never past the start of an occupied slot
	levels [levels]*level

	// Taking an entry out of its bucket misses the cache. Several at once take
	// little longer than one, so discarded entries wait here.
	discarded [32]*Entry
	discards  int
}

type level struct {
	buckets  [slots]bucket
	occupied [slots / 64]uint64
}

type bucket struct {
	entries  []*Entry
	earliest time.Duration // no entry is due before it
}

// spares holds the arrays of emptied buckets of the two lowest levels, whose
// garbage would otherwise keep the collector busy under a dense load.
var spares [2]sync.Pool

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

func (w *wheel) bucketAt(k int, due time.Duration) (*level, int) {
	if w.levels[k] == nil {
		w.levels[k] = new(level)
	}
	return w.levels[k], int(due>>shift(k)) & (slots - 1)
}

// wakeFor returns when a bucket of this size, holding this due time, needs attention.
func wakeFor(k int, due time.Duration, size int) time.Duration {
	if size < crowded {
		return due
	}
	return (due>>shift(k) - 1) << shift(k)
}

// add parks e and returns when its bucket needs attention. It declines, and
// returns false, if e is due too soon or that time would be before notBefore.
func (w *wheel) add(e *Entry, notBefore time.Duration) (time.Duration, bool) {
	k := w.levelFor(e.due)
	if k < 0 {
		return 0, false
	}
	l, i := w.bucketAt(k, e.due)
	b := &l.buckets[i]
	wake := wakeFor(k, e.due, len(b.entries)+1)
	if wake < notBefore {
		return 0, false
	}
	if len(b.entries) == 0 {
		l.occupied[i/64] |= 1 << (i % 64)
		if b.earliest = e.due; k < len(spares) {
			if spare, ok := spares[k].Get().(*[]*Entry); ok {
				b.entries = *spare
			}
		}
	}
	if n := len(b.entries); n == cap(b.entries) { // append would copy a large bucket five times over
		b.entries = append(make([]*Entry, 0, max(2*n, 4)), b.entries...)
	}
	b.earliest = min(b.earliest, e.due)
	e.level, e.index = int8(k), int32(len(b.entries))
	b.entries = append(b.entries, e)
	return wake, true
}

// discard is remove for an entry that will never be added again.
func (w *wheel) discard(e *Entry) {
	w.discarded[w.discards] = e
	if w.discards++; w.discards == len(w.discarded) {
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
	l, i := w.bucketAt(int(e.level), e.due)
	entries := l.buckets[i].entries
	last := entries[len(entries)-1]
	entries[e.index], last.index, e.level = last, e.index, unparked
	l.truncate(i, len(entries)-1)
	l.buckets[i].entries = shrunk(l.buckets[i].entries)
}

func (l *level) truncate(i, size int) {
	b := &l.buckets[i]
	clear(b.entries[size:])
	if b.entries = b.entries[:size]; size == 0 {
		l.occupied[i/64] &^= 1 << (i % 64)
		b.entries = nil
	}
}

// shrunk gives back the memory of a large array that is mostly unused.
func shrunk(entries []*Entry) []*Entry {
	if cap(entries) <= keptSize || len(entries) > cap(entries)/8 {
		return entries
	}
	return append(make([]*Entry, 0, len(entries)*2), entries...)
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
			wake = min(wake, wakeFor(k, b.earliest, len(b.entries)))
			if n := len(following.entries); n > 0 { // if crowded, it opens before b is due
				wake = min(wake, wakeFor(k, following.earliest, n))
			}
		}
	}
	return earliest, wake
}

// pull appends to out, in no order, every entry that is due by now and some
// that are nearby. Of entries in buckets that could wait, it moves about budget.
func (w *wheel) pull(now time.Duration, budget int, out []*Entry) []*Entry {
	for w.flush(); ; {
		k, i := w.open(now, budget > 0)
		if k < 0 {
			return out
		}
		b := &w.levels[k].buckets[i]
		keep := 0
		if k > 0 && b.earliest>>shift(k) > now>>shift(k) { // level 0 moves whole, to be sorted at once
			keep = max(len(b.entries)-budget, 0)
		}
		moving := b.entries[keep:]
		if budget -= len(moving); k == 0 && len(out) == 0 && len(moving) > keptSize {
			out, b.entries = moving[:0], nil // a burst keeps its array
		}
		for _, e := range moving {
			if _, parked := w.add(e, 0); !parked {
				e.level, out = unparked, append(out, e)
			}
		}
		array := b.entries[:0]
		if w.levels[k].truncate(i, keep); keep == 0 && k < len(spares) {
			spares[k].Put(new(array))
		}
	}
}

// open moves the cursor towards now and returns a bucket that is less than two
// slots ahead of it, or level -1. Unless early, its slot has begun.
func (w *wheel) open(now time.Duration, early bool) (level, index int) {
	level = -1
	soonest := never
	for k, l := range w.levels {
		if i := w.first(k); i >= 0 {
			slot := l.buckets[i].earliest >> shift(k)
			ahead := slot - now>>shift(k)
			if start := slot << shift(k); start < soonest && (ahead <= 0 || early && ahead == 1) {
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
			for _, e := range l.buckets[i].entries {
				visit(e)
			}
		}
	}
}
