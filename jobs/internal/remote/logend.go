package remote

import (
	"context"

	"github.com/punctual/punctual/jobs/internal/book"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// LogEnd returns what is stored of [Result.LogEnd] for an attempt, or "".
func (g *Gateway) LogEnd(ctx context.Context, attemptID int64) (string, error) {
	return book.Read(ctx, g.Host.Book, func(r storage.Reader) (string, error) { return r.LogEnd(attemptID), nil })
}
