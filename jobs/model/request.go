package model

import "time"

// Request asks for one run of a job: "do this, for that user, later". It is a
// piece of work of its own. The job's concurrency and rate govern it, and the
// overlap and missed-run policies do not. It becomes a [Run] when it starts.
type Request struct {
	Job    string    `json:"job"`              // a stored job, which gives the handler or app, the timeout, attempts and limits
	Params string    `json:"params,omitempty"` // empty means the job's own
	At     time.Time `json:"at,omitzero"`      // zero means now

	// Key, if set, names the request within its job, whatever the tenant. It replaces
	// one with the same key that waits, and two with one key never run at once.
	Key string `json:"key,omitempty"`
	// KeepFirst drops this request, and not the other, if one with its key waits.
	KeepFirst bool `json:"keepFirst,omitempty"`
	// Tenant says whose work it is. A job's tenants take turns for its slots and its
	// rate. The empty text is a tenant like any other.
	Tenant string `json:"tenant,omitempty"`
}
