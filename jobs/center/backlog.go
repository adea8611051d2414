package center

import (
	"sync"
	"time"
)

const (
	crowded     = 10_000 // runs in dispatch, well below jobs.DefaultWorkers
	appShare    = 500    // what an app may have of them even then
	postponeFor = 2 * time.Second
)

// backlog counts the runs that wait for a worker or are being sent. It keeps a
// slow app from taking all of the scheduler's room: its surplus waits in the store.
// Runs that their claim has handed off take no room, and are not counted.
type backlog struct {
	crowded, appShare int

	mu    sync.Mutex
	total int
	byApp map[string]int
}

func newBacklog(crowded, appShare int) *backlog {
	return &backlog{crowded: crowded, appShare: appShare, byApp: map[string]int{}}
}

func (b *backlog) enter(app string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.total >= b.crowded && b.byApp[app] >= b.appShare {
		return false
	}
	b.total++
	b.byApp[app]++
	return true
}

func (b *backlog) leave(app string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total--
	if b.byApp[app]--; b.byApp[app] == 0 {
		delete(b.byApp, app)
	}
}
