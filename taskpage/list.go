package taskpage

import (
	"fmt"
	"maps"
	"net/url"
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

// with returns a relative link to this query with one value changed.
func (q query) with(name, value string) string {
	values := maps.Clone(q.values)
	values.Set(name, value)
	return "?" + values.Encode()
}

// listing is the JSON answer, and the data of the page.
type listing struct {
	Total int    `json:"total"` // of the tasks that match
	Tasks []task `json:"tasks"`

	Query   query `json:"-"`
	Actions bool  `json:"-"`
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

	Took  time.Duration `json:"-"`
	Named bool          `json:"-"` // so that an action can find it
}

func (h *handler) list(q query) listing {
	infos, total := h.schedule.Find(q.Query)
	found := listing{Total: total, Tasks: make([]task, len(infos)), Query: q, Actions: h.actions}
	for i, info := range infos {
		named, _ := h.schedule.Lookup(info.Name)
		found.Tasks[i] = task{
			Name: info.Name, Named: named == info.Handle, Tags: info.Tags,
			Schedule: info.Schedule, Next: info.Next, Paused: info.Paused, Running: info.Running,
			LastRun: info.LastRun, LastSeconds: info.LastDuration.Seconds(), Took: info.LastDuration.Round(time.Microsecond),
			Runs: info.Runs, Failures: info.Failures, Misses: info.Misses, Skips: info.Skips,
		}
		if info.LastError != nil {
			found.Tasks[i].LastError = fmt.Sprintf("%.2000s", info.LastError.Error())
		}
	}
	return found
}

// First and Last count from 1.
func (l listing) First() int { return l.Query.Offset + 1 }
func (l listing) Last() int  { return l.Query.Offset + len(l.Tasks) }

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
