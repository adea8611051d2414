package worker

import (
	"context"
	"fmt"
	"sync"

	"github.com/punctual/punctual/cmd/punctual/internal/workerfile"
	"github.com/punctual/punctual/jobs/xxl"
)

// handlers keeps a worker's handlers the same as its file's.
type handlers struct {
	remote *xxl.Worker
	file   func() workerfile.File // as it is now
	folder string                 // the file's

	mu         sync.Mutex
	registered map[string]workerfile.Handler
}

// update adds and removes names. A name that stays is never absent for a moment,
// because its handler looks at the file anew for each run.
func (h *handlers) update() {
	h.mu.Lock()
	defer h.mu.Unlock()
	wanted := h.file().Handlers
	for name := range h.registered {
		if _, stays := wanted[name]; !stays {
			h.remote.Remove(name)
		}
	}
	for name := range wanted {
		if _, known := h.registered[name]; !known {
			h.remote.Handle(name, func(ctx context.Context, run xxl.Run) error { return h.run(ctx, name, run) })
		}
	}
	h.registered = wanted
}

func (h *handlers) run(ctx context.Context, name string, run xxl.Run) error {
	handler, found := h.file().Handler(name)
	switch {
	case !found:
		return fmt.Errorf("the handler %q left the worker file while this run waited", name)
	case handler.HTTP != nil:
		return call(ctx, *handler.HTTP, run)
	}
	return runCommand(ctx, handler, h.folder, run)
}
