package engine

import (
	"cmp"
	"container/heap"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/punctual/punctual/internal/indexed"
)

// readyQueue orders entries by due time and then submission: exactly, unless they
// come by pushBurst. Nearly all arrive in that order and join a plain line; the
// rest go to a heap. It takes no lock and reads no clock.
type readyQueue struct {
	line     []*Entry // with nil where one has left; never nil at front or at the end
	front    int
	inLine   int
	heap     indexed.Heap[*Entry]
	sortKeys []uint64
}

// Before is for indexed.Heap.
func (e *Entry) Before(other *Entry) bool {
	return e.due < other.due || e.due == other.due && e.order() < other.order()
}

// MovedTo is for indexed.Heap.
func (e *Entry) MovedTo(index int) { e.index = int32(index) }

func (q *readyQueue) peek() *Entry {
	if q.inLine > 0 && (len(q.heap) == 0 || q.line[q.front].Before(q.heap[0])) {
		return q.line[q.front]
	}
	if len(q.heap) > 0 {
		return q.heap[0]
	}
	return nil
}

func (q *readyQueue) push(e *Entry) {
	if q.inLine > 0 && e.Before(q.line[len(q.line)-1]) {
		heap.Push(&q.heap, e)
		return
	}
	if len(q.line) == cap(q.line) && q.inLine < len(q.line)/2 {
		q.line, q.front = slices.DeleteFunc(q.line, func(e *Entry) bool { return e == nil }), 0
		for i, e := range q.line {
			e.index = int32(i)
		}
	}
	q.append(e)
}

func (q *readyQueue) append(e *Entry) {
	e.index = int32(len(q.line))
	q.line = append(q.line, e)
	q.inLine++
}

func (q *readyQueue) remove(e *Entry) {
	if i := int(e.index); i >= len(q.line) || q.line[i] != e {
		heap.Remove(&q.heap, i)
		return
	}
	q.line[e.index] = nil
	q.inLine--
	if q.inLine == 0 {
		q.line, q.front = indexed.Shrunk(q.line[:0]), 0
		return
	}
	for q.line[q.front] == nil {
		q.front++
	}
	for q.line[len(q.line)-1] == nil {
		q.line = q.line[:len(q.line)-1]
	}
}

func (q *readyQueue) each(visit func(*Entry)) {
	for _, part := range [][]*Entry{q.line[q.front:], q.heap} {
		for _, e := range part {
			if e != nil {
				visit(e)
			}
		}
	}
}

// pushBurst lines up the due entries of a batch as they come. It is for a pool
// that promises no order, where sorting a burst by nanoseconds would be waste.
func (q *readyQueue) pushBurst(batch []*Entry, now time.Duration) {
	q.dissolveLine()
	for _, e := range batch {
		if e.due <= now {
			q.append(e)
		} else {
			heap.Push(&q.heap, e)
		}
	}
}

func (q *readyQueue) dissolveLine() {
	for q.inLine > 0 {
		e := q.line[q.front]
		q.remove(e)
		heap.Push(&q.heap, e)
	}
}

// pushAll sorts a batch, which it may reorder, so that it can join the line.
func (q *readyQueue) pushAll(batch []*Entry) {
	first, last := never, -never
	for _, e := range batch {
		first, last = min(first, e.due), max(last, e.due)
	}
	if len(batch) < 48 || last-first > math.MaxUint32 {
		slices.SortFunc(batch, func(a, b *Entry) int {
			return cmp.Or(cmp.Compare(a.due, b.due), cmp.Compare(a.order(), b.order()))
		})
		for _, e := range batch {
			q.push(e)
		}
		return
	}
	// A key is a due time above an index into batch: sorting touches no entry.
	buffer := slices.Grow(q.sortKeys, 2*len(batch))[:2*len(batch)]
	if len(batch) <= indexed.KeptSize {
		q.sortKeys = buffer[:0]
	}
	keys, tied := buffer[:len(batch)], false
	for i, e := range batch {
		keys[i], tied = uint64(e.due-first)<<32|uint64(i), tied || e.order() != 0
	}
	keys = radixSort(keys, buffer[len(batch):], 32, 32+bits.Len64(uint64(last-first)))
	for start, end := 0, 0; tied && start < len(keys); start = end {
		for end < len(keys) && keys[end]>>32 == keys[start]>>32 {
			end++
		}
		slices.SortFunc(keys[start:end], func(a, b uint64) int {
			return cmp.Compare(batch[uint32(a)].order(), batch[uint32(b)].order())
		})
	}
	if q.inLine == 0 {
		q.line = slices.Grow(q.line, len(keys))
	}
	for _, key := range keys {
		q.push(batch[uint32(key)])
	}
}

// radixSort orders keys by their bits from low up to high, using scratch, and
// returns whichever of the two holds the result.
func radixSort(keys, scratch []uint64, low, high int) []uint64 {
	for ; low < high; low += 8 {
		var starts [256]int32
		for _, key := range keys {
			starts[byte(key>>low)]++
		}
		var total int32
		for digit, count := range starts {
			starts[digit], total = total, total+count
		}
		for _, key := range keys {
			scratch[starts[byte(key>>low)]] = key
			starts[byte(key>>low)]++
		}
		keys, scratch = scratch, keys
	}
	return keys
}
