package engine

import (
	"cmp"
	"container/heap"
	"slices"
	"time"

	"github.com/punctual/punctual/internal/indexed"
)

// readyQueue orders entries by due time, and those that are due together by
// submission. Only pushBurst gives up that order. Nearly all entries arrive in order
// and join a plain line, and the rest go to a heap. It takes no lock and reads no clock.
type readyQueue struct {
	line   []*Entry // with nil where one has left; never nil at front or at the end
	front  int
	inLine int
	heap   indexed.Heap[*Entry]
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

// dissolveLine moves the line into the heap, which puts an unsorted burst in order.
func (q *readyQueue) dissolveLine() {
	for q.inLine > 0 {
		e := q.line[q.front]
		q.remove(e)
		heap.Push(&q.heap, e)
	}
}

// pushAll sorts a batch, which it may reorder, so that it can join the line.
func (q *readyQueue) pushAll(batch []*Entry) {
	slices.SortFunc(batch, func(a, b *Entry) int {
		if a.due != b.due {
			return cmp.Compare(a.due, b.due)
		}
		return cmp.Compare(a.order(), b.order())
	})
	for _, e := range batch {
		q.push(e)
	}
}
