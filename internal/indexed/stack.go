package indexed

import "sync"

const chunkSize = 64

// Stack is a list that grows and shrinks at its end. It is made of chunks, so it
// never copies its items and has little slack. The zero value is empty.
type Stack[T any] struct {
	chunks []*[chunkSize]T
	size   int
}

// Spares passes emptied chunks from one stack to another, so that a steady flow
// of items makes no garbage. The zero value is ready.
type Spares[T any] struct{ pool sync.Pool }

// Len returns how many items there are.
func (s *Stack[T]) Len() int { return s.size }

// At returns the place of item i.
func (s *Stack[T]) At(i int) *T { return &s.chunks[uint(i)/chunkSize][uint(i)%chunkSize] }

// Push adds an item at the end.
func (s *Stack[T]) Push(item T, from *Spares[T]) {
	if s.size%chunkSize == 0 {
		chunk, found := from.pool.Get().(*[chunkSize]T)
		if !found {
			chunk = new([chunkSize]T)
		}
		s.chunks = append(s.chunks, chunk)
	}
	*s.At(s.size) = item
	s.size++
}

// Pop removes and returns the last item.
func (s *Stack[T]) Pop(to *Spares[T]) (item T) {
	s.size--
	item, *s.At(s.size) = *s.At(s.size), item
	if s.size%chunkSize == 0 {
		last := len(s.chunks) - 1
		to.pool.Put(s.chunks[last])
		s.chunks[last] = nil
		s.chunks = shrunk(s.chunks[:last], chunkSize)
	}
	return item
}
