// Package indexed has containers for items that know their places, so that any
// one of them can be taken out or moved.
package indexed

// Heap is a heap.Interface whose items are told their index each time that they move.
type Heap[T interface {
	Before(T) bool
	MovedTo(index int)
}] []T

// Len is part of heap.Interface.
func (h Heap[T]) Len() int { return len(h) }

// Less is part of heap.Interface.
func (h Heap[T]) Less(i, j int) bool { return h[i].Before(h[j]) }

// Swap is part of heap.Interface.
func (h Heap[T]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].MovedTo(i)
	h[j].MovedTo(j)
}

// Push is part of heap.Interface.
func (h *Heap[T]) Push(item any) {
	item.(T).MovedTo(len(*h))
	*h = append(*h, item.(T))
}

// Pop is part of heap.Interface. It returns nil, as callers know the item.
func (h *Heap[T]) Pop() any {
	last := len(*h) - 1
	clear((*h)[last:])
	*h = Shrunk((*h)[:last])
	return nil
}

// Shrunk gives back the memory of an array that is large and mostly unused.
func Shrunk[T any](items []T) []T { return shrunk(items, 8192) }

func shrunk[T any](items []T, kept int) []T {
	if cap(items) <= kept || len(items) > cap(items)/8 {
		return items
	}
	return append(make([]T, 0, len(items)*2), items...)
}
