package modeltest

import (
	"fmt"
	"math"
)

// A turn is the round in which a tenant's line went to the back of its job's queue, by
// becoming ready or by being served. The rules do not order what happens in one round,
// nor say whether a line keeps its place if it is empty for a moment. So there are two bounds.
type turn struct{ earliest, latest int }

const (
	never = math.MaxInt
	// anyPlace is for a line that has not been served since the tenants' limits were edited.
	anyPlace = -1
)

var notReady = turn{never, never}

// isReady reports whether only its job can hold back a tenant's line, if the tenant's
// rate counts the given starts.
func (m *model) isReady(j *job, tenant string, counted starts) bool {
	runs, requests := m.dueInLine(j, tenant)
	return len(runs)+len(requests) > 0 && m.tenantAdmits(j, tenant, counted)
}

// mayHavePlace is true of a line that is ready. A line with a waiting run may also get its
// place before that run is due, as the store keeps only a lower bound of such times.
func (m *model) mayHavePlace(j *job, tenant string) bool {
	counted := j.tenant(tenant).sureStarts
	waiting := m.openRuns(j, func(r *run) bool { return r.isRequest && r.tenant == tenant && r.isWaiting() })
	return m.isReady(j, tenant, counted) || len(waiting) > 0 && m.tenantAdmits(j, tenant, counted)
}

// noteReadiness goes after each change.
func (m *model) noteReadiness() {
	for _, j := range m.jobs {
		for _, name := range tenants {
			t := j.tenant(name)
			if m.mayHavePlace(j, name) {
				t.turn.earliest = min(t.turn.earliest, m.round)
			}
			if m.isReady(j, name, t.allStarts) {
				t.turn.latest = min(t.turn.latest, m.round)
			} else {
				t.turn.latest = never
			}
		}
	}
}

// checkTurns fails if a line that was ready has been passed over: for one that was behind
// it, or for one that was served twice. served counts this round's starts by tenant.
func (m *model) checkTurns(j *job, served map[string]int) error {
	for _, waiting := range tenants {
		since := j.tenant(waiting).turn.latest
		if served[waiting] > 0 || since >= m.round {
			continue
		}
		for name, count := range served {
			if count > 1 || j.tenant(name).turn.earliest > since {
				return fmt.Errorf("in job %s, tenant %q was passed over for %d starts of tenant %q", j.Name, waiting, count, name)
			}
		}
	}
	return nil
}

// sendBack puts the lines that were served behind the others, and takes out those that are not ready.
func (m *model) sendBack(j *job, served map[string]int) {
	for name, t := range j.tenants {
		if served[name] > 0 || t.turn.earliest != anyPlace && !m.mayHavePlace(j, name) {
			t.turn = notReady
		}
	}
	m.noteReadiness()
}
