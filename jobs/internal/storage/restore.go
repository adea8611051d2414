package storage

import "time"

// Restore says when the database last turned out to be an older copy. It is zero if that has
// never happened.
//
// Work that was added before Opened was in the copy, so the original database had it too.
// Nodes may have gone on working on the original until Resumed, and run what was due by
// then.
type Restore struct {
	Opened  time.Time `json:"opened"`           // when a program first used the copy
	Resumed time.Time `json:"resumed,omitzero"` // when a node first did
}

// MayHaveRun reports whether the original may have run work that was asked for at one
// time, and was due at another.
func (r Restore) MayHaveRun(asked, due time.Time) bool {
	return asked.Before(r.Opened) && due.Before(r.Resumed)
}
