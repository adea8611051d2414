package engine

import "time"

const (
	chunkSize = 64
	// keptChunks bounds what a wheel and a bucket hold on to for later use.
	keptChunks = 64
)

// bucket is a set of entries, each of which knows its index. It is made of
// chunks, so that it grows and shrinks with no copying and little slack.
type bucket struct {
	chunks   []*chunk
	size     int
	earliest time.Duration // no entry is due before it
}

type chunk [chunkSize]*Entry

// spares are emptied chunks, whose garbage would otherwise keep the collector
// busy under a dense load.
type spares []*chunk

func (b *bucket) at(i int) **Entry { return &b.chunks[uint(i)/chunkSize][uint(i)%chunkSize] }

func (b *bucket) push(e *Entry, from *spares) {
	if b.size%chunkSize == 0 {
		b.chunks = append(b.chunks, from.take())
	}
	e.index, *b.at(b.size) = int32(b.size), e
	b.size++
}

// tail returns the entries of the last chunk.
func (b *bucket) tail() []*Entry { return b.chunks[len(b.chunks)-1][:uint(b.size-1)%chunkSize+1] }

// trim drops entries from the end that are in one chunk, and are nil by now.
func (b *bucket) trim(count int, to *spares) {
	b.size -= count
	if b.size%chunkSize != 0 {
		return
	}
	last := len(b.chunks) - 1
	if len(*to) < keptChunks {
		*to = append(*to, b.chunks[last])
	}
	b.chunks[last], b.chunks = nil, b.chunks[:last]
	if last == 0 && cap(b.chunks) > keptChunks {
		b.chunks = nil
	}
}

func (s *spares) take() (c *chunk) {
	last := len(*s) - 1
	if last < 0 {
		return new(chunk)
	}
	c, (*s)[last], *s = (*s)[last], nil, (*s)[:last]
	return c
}
