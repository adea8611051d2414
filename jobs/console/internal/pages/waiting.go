package pages

import (
	"slices"

	"github.com/punctual/punctual/jobs"
)

// hold is one reason for which due work waits, and how much waits for it.
type hold struct {
	reason jobs.Hold
	Text   string
	Count  int
}

var holdTexts = []hold{
	{reason: jobs.HeldByPause, Text: "The job is paused"},
	{reason: jobs.HeldByRate, Text: "The rate of the job or of a tenant is used up"},
	{reason: jobs.HeldBySlots, Text: "All slots of the job or of a tenant are in use"},
	{reason: jobs.HeldByOverlap, Text: "An earlier run has yet to end"},
	{reason: jobs.HeldByKey, Text: "A run with the same key has yet to end"},
	{reason: jobs.HeldByWorker, Text: "No node or worker has taken it yet"},
}

// waiting is a job's work that is due and has not started, as the pages word it.
type waiting struct{ jobs.Waiting }

// Reasons lists what holds any of it back, the reason that holds most first.
func (w waiting) Reasons() (reasons []hold) {
	for _, h := range holdTexts {
		if h.Count = w.Holds[h.reason]; h.Count > 0 {
			reasons = append(reasons, h)
		}
	}
	slices.SortStableFunc(reasons, func(a, b hold) int { return b.Count - a.Count })
	return reasons
}

// HasTenants reports whether any of the job's requests name a tenant.
func (w waiting) HasTenants() bool {
	return slices.ContainsFunc(w.Tenants, func(load jobs.TenantLoad) bool { return load.Tenant != "" })
}
