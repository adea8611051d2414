package storage

// A Handle wraps a [DB]. sqlstore.Store embeds one, so users can pass their store to package
// jobs without getting the methods of DB.
type Handle struct{ db DB }

// HandleOf returns the handle of db.
func HandleOf(db DB) Handle { return Handle{db} }

func (h Handle) database() DB { return h.db }

// A Holder is a [Handle], or embeds one.
type Holder interface{ database() DB }

// Of returns the database that h holds.
func Of(h Holder) DB { return h.database() }
