package engine

// keptSize is the largest array that is kept however little of it is used.
const keptSize = 8192

// shrunk gives back the memory of a large array that is mostly unused.
func shrunk[T any](items []T) []T {
	if cap(items) <= keptSize || len(items) > cap(items)/8 {
		return items
	}
	return append(make([]T, 0, len(items)*2), items...)
}

// heapOf is a heap.Interface whose items know their indexes.
type heapOf[T interface {
	before(T) bool
	movedTo(index int)
}] []T

func (h heapOf[T]) Len() int           { return len(h) }
func (h heapOf[T]) Less(i, j int) bool { return h[i].before(h[j]) }

func (h heapOf[T]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].movedTo(i)
	h[j].movedTo(j)
}

func (h *heapOf[T]) Push(item any) {
	item.(T).movedTo(len(*h))
	*h = append(*h, item.(T))
}

func (h *heapOf[T]) Pop() any {
	last := len(*h) - 1
	clear((*h)[last:])
	*h = shrunk((*h)[:last])
	return nil // callers know the item
}
