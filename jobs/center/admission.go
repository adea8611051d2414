package center

import (
	"sync"
	"time"
)

const (
	crowded     = 10_000 // runs in dispatch at once; well below the 50,000 that a node holds by default
	appShare    = 500    // runs that each app may have in dispatch, however crowded it is
	postponeFor = 2 * time.Second
)

// admission limits the runs that are in dispatch, where each holds one of the
// scheduler's goroutines until its worker has room. Without a limit, one slow app
// could hold them all. A run that is not admitted is postponed, and so waits in the
// store. One that was handed off when it was claimed holds no goroutine, and is not
// counted.
type admission struct {
	crowded, appShare int

	mu    sync.Mutex
	total int
	byApp map[string]int
}

func newAdmission(crowded, appShare int) *admission {
	return &admission{crowded: crowded, appShare: appShare, byApp: map[string]int{}}
}

func (a *admission) enter(app string) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.total >= a.crowded && a.byApp[app] >= a.appShare {
		return false
	}
	a.total++
	a.byApp[app]++
	return true
}

func (a *admission) leave(app string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.total--
	if a.byApp[app]--; a.byApp[app] == 0 {
		delete(a.byApp, app)
	}
}
