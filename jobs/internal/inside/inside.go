// Package inside lets the packages under jobs/ reach the parts of a
// *jobs.Scheduler that users cannot.
package inside

import (
	"github.com/punctual/punctual/jobs/internal/node"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// Parts is what is inside a scheduler. Run and Attempt are the types of package
// jobs, which this one cannot import.
type Parts[Run, Attempt any] struct {
	Host       *node.Host
	Run        func(*storage.Run) Run
	HandlerRun func(*node.Attempt) Run
	Attempt    func(*storage.Run, *storage.Attempt) Attempt
}

// A Door is embedded in a scheduler. It adds nothing that a user could call.
type Door[Run, Attempt any] struct{ behind Parts[Run, Attempt] }

// NewDoor returns the door to a scheduler's parts.
func NewDoor[Run, Attempt any](p Parts[Run, Attempt]) Door[Run, Attempt] {
	return Door[Run, Attempt]{p}
}

func (d *Door[Run, Attempt]) open() *Parts[Run, Attempt] { return &d.behind }

// Of returns the parts of a *jobs.Scheduler.
func Of[Run, Attempt any](scheduler interface{ open() *Parts[Run, Attempt] }) *Parts[Run, Attempt] {
	return scheduler.open()
}
