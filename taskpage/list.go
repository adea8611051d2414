package taskpage

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/punctual/punctual/facade"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
	// maxOffset bounds the tasks that one request has to put in order.
	maxOffset = 100_000
)

// query is what a visitor asked for.
type query struct {
	facade.Query
	values url.Values
}

func readQuery(values url.Values) (q query, err error) {
	q.values = values
	q.Text = strings.TrimSpace(values.Get("search"))
	switch show := values.Get("show"); show {
	case "", "all":
	case "failing":
		q.Failing = true
	case "paused":
		q.Paused = true
	default:
		return q, fmt.Errorf("show: %q is not all, failing or paused", show)
	}
	if q.Offset, err = readNumber(values, "offset", 0, maxOffset); err != nil {
		return q, err
	}
	q.Limit, err = readNumber(values, "limit", defaultLimit, maxLimit)
	if q.Limit == 0 {
		q.Limit = defaultLimit
	}
	return q, err
}

func readNumber(values url.Values, name string, unset, most int) (int, error) {
	text := values.Get(name)
	if text == "" {
		return unset, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 || n > most {
		return 0, fmt.Errorf("%s: %q is not a number from 0 to %d", name, text, most)
	}
	return n, nil
}

// with returns a relative link to this query with one value changed. The link does not confirm the last action again.
func (q query) with(name, value string) string {
	values := maps.Clone(q.values)
	values.Set(name, value)
	values.Del(doneParam)
	values.Del(taskParam)
	values.Del(rowParam)
	return "?" + values.Encode()
}

// listing is the JSON answer, and the data of the page.
type listing struct {
	Total int    `json:"total"` // of the tasks that match
	Tasks []task `json:"tasks"`

	Query   query  `json:"-"`
	Actions bool   `json:"-"`
	Page    string `json:"-"` // see press
	matched int    // how many of Tasks are on this page of the query
}

type task struct {
	Name        string    `json:"name"`
	Tags        []string  `json:"tags,omitempty"`
	Schedule    string    `json:"schedule"`
	Next        time.Time `json:"next,omitzero"`
	Paused      bool      `json:"paused"`
	Running     int       `json:"running"`
	LastRun     time.Time `json:"lastRun,omitzero"`
	LastSeconds float64   `json:"lastSeconds,omitzero"`
	LastError   string    `json:"lastError,omitempty"`
	Runs        int       `json:"runs"`
	Failures    int       `json:"failures"`
	Misses      int       `json:"misses"`
	Skips       int       `json:"skips"`

	Took         time.Duration `json:"-"`
	Named        bool          `json:"-"` // only then can an action find it
	Confirmation string        `json:"-"` // of the action that the visitor has just taken on it
}

func (h *handler) list(q query) listing {
	infos, total := h.schedule.Find(q.Query)
	found := listing{Total: total, Tasks: make([]task, len(infos)), Query: q, Actions: h.actions, Page: rand.Text(), matched: len(infos)}
	for i, info := range infos {
		found.Tasks[i] = h.describe(info)
	}
	return found
}

func (h *handler) describe(info facade.Info) task {
	named, _ := h.schedule.Lookup(info.Name)
	t := task{
		Name: info.Name, Named: named == info.Handle, Tags: info.Tags,
		Schedule: info.Schedule, Next: info.Next, Paused: info.Paused, Running: info.Running,
		LastRun: info.LastRun, LastSeconds: info.LastDuration.Seconds(), Took: info.LastDuration.Round(time.Microsecond),
		Runs: info.Runs, Failures: info.Failures, Misses: info.Misses, Skips: info.Skips,
	}
	if info.LastError != nil {
		t.LastError = fmt.Sprintf("%.2000s", info.LastError.Error())
	}
	return t
}

// showLastAction confirms the action that led to this page, in its task's row. It
// keeps that row where it was: a pause would otherwise move it to the end of the
// list, and put another task's buttons under the visitor's pointer.
func (h *handler) showLastAction(l *listing) {
	confirmation := confirmations[l.Query.values.Get(doneParam)]
	handle, found := h.schedule.Lookup(l.Query.values.Get(taskParam))
	if confirmation == "" || !found {
		return
	}
	acted := h.describe(handle.Info())
	acted.Confirmation = confirmation
	l.Tasks = slices.DeleteFunc(l.Tasks, func(t task) bool { return t.Named && t.Name == acted.Name })
	row, _ := strconv.Atoi(l.Query.values.Get(rowParam)) // with none, it goes first
	l.Tasks = slices.Insert(l.Tasks, min(max(row, 0), len(l.Tasks)), acted)
}

// First and Last number the page's tasks among all that match, from 1.
func (l listing) First() int { return l.Query.Offset + 1 }
func (l listing) Last() int  { return l.Query.Offset + l.matched }

// JSON, Sooner and Later are links, which are empty if they would lead nowhere.
func (l listing) JSON() string { return l.Query.with("format", "json") }

func (l listing) Sooner() string {
	if l.Query.Offset == 0 {
		return ""
	}
	return l.Query.with("offset", strconv.Itoa(max(min(l.Query.Offset, l.Total)-l.Query.Limit, 0)))
}

func (l listing) Later() string {
	if l.Last() >= l.Total || l.Last() > maxOffset {
		return ""
	}
	return l.Query.with("offset", strconv.Itoa(l.Last()))
}
