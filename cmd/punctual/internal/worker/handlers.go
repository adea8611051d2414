package worker

import (
	"context"
	"fmt"
	"sync"

	"github.com/punctual/punctual/cmd/punctual/internal/workerfile"
	"github.com/punctual/punctual/jobs/xxl"
)

// handlers registers the handlers of a worker file with an xxl.Worker, and follows
// the file's changes.
type handlers struct {
	remote *xxl.Worker
	file   func() workerfile.File // returns the file's latest good version
	folder string                 // where the file lies

	mu         sync.Mutex
	registered map[string]workerfile.Handler
}

// update registers new names, and removes those that have left the file. An edited
// handler needs no registering again, because each run looks it up in the file.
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
