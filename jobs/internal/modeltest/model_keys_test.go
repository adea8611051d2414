package modeltest

import (
	"cmp"
	"slices"

	"github.com/punctual/punctual/jobs"
)

// enqueue adds a request to a job that exists.
func (m *model) enqueue(r jobs.Request, byTransaction bool) {
	j := m.jobs[r.Job]
	switch {
	case r.Key == "":
	case !r.KeepFirst:
		m.displace(j, r.Key, "replaced by a newer request")
	case j.requestWithKey(r.Key) >= 0 || slices.ContainsFunc(m.runsWithKey(j, r.Key), (*run).isWaiting):
		return
	}
	r.At, r.KeepFirst = cmp.Or(r.At, m.now), false
	j.requests = append(j.requests, &request{Request: r, justCommitted: byTransaction})
}

// withdraw returns how many requests were waiting.
func (m *model) withdraw(j *job, keys []string) (count int) {
	for _, key := range keys {
		count += m.displace(j, key, "withdrawn")
	}
	return count
}

// displace removes all that waits with a key, and returns how much that was. An attempt
// that is under way goes on, and none follows it.
func (m *model) displace(j *job, key, reason string) (count int) {
	if i := j.requestWithKey(key); i >= 0 {
		j.requests = slices.Delete(j.requests, i, i+1)
		count++
	}
	for _, r := range m.runsWithKey(j, key) {
		if r.isRunning() {
			r.displacedAs = cmp.Or(r.displacedAs, reason)
		} else {
			m.end(r, jobs.Canceled, reason)
			count++
		}
	}
	return count
}

func (j *job) requestWithKey(key string) int {
	return slices.IndexFunc(j.requests, func(r *request) bool { return r.Key == key })
}

// runsWithKey lists the open runs with a key. They go in this order, and then the request.
func (m *model) runsWithKey(j *job, key string) []*run {
	return m.openRuns(j, func(r *run) bool { return key != "" && r.key == key })
}

func (m *model) runIsParked(r *run) bool {
	return slices.Index(m.runsWithKey(r.job, r.key), r) > 0
}

func (m *model) requestIsParked(r *request) bool {
	return len(m.runsWithKey(m.jobs[r.Job], r.Key)) > 0
}
