package sqlstore

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

// An inboxRow is the requests or the withdrawals of one call, or a part of them.
type inboxRow struct {
	id       int64 // in the order of the commits
	added    time.Time
	weight   int // how many requests it counts as
	trace    string
	requests string // a list of inboxEntry, as JSON
}

var inboxTable = newTable("punctual_inbox",
	intColumn("id", func(r *inboxRow) *int64 { return &r.id }),
	timeColumn("added_at", func(r *inboxRow) *time.Time { return &r.added }),
	intColumn("weight", func(r *inboxRow) *int { return &r.weight }),
	textColumn("trace", func(r *inboxRow) *string { return &r.trace }),
	textColumn("requests", func(r *inboxRow) *string { return &r.requests }),
)

// inboxEntry is the stored form of a request in the inbox.
type inboxEntry struct {
	Job       string `json:"job"`
	At        *int64 `json:"at,omitempty"` // nil means the time of adding
	Key       string `json:"key,omitempty"`
	KeepFirst bool   `json:"keepFirst,omitempty"`
	Withdraws bool   `json:"withdraws,omitempty"`
	Tenant    string `json:"tenant,omitempty"`
	Params    string `json:"params,omitempty"`
}

const (
	// rowWeight is the weight at which a row is full. A transaction takes whole rows.
	rowWeight = 1000
	// bytesPerWeight makes large parameters count as several requests.
	bytesPerWeight = 1024
)

// packInbox fills one row from the start of a list, and returns the rest of the list.
func packInbox(requests []*storage.Request) (row inboxRow, hasKeys bool, rest []*storage.Request) {
	var entries []inboxEntry
	for _, r := range requests {
		entry := inboxEntry{Job: r.Job, Key: r.Key, KeepFirst: r.KeepFirst, Withdraws: r.Withdraws, Tenant: r.Tenant, Params: r.Params}
		if !r.At.IsZero() {
			entry.At = new(nanos(r.At))
		}
		entries = append(entries, entry)
		hasKeys = hasKeys || r.Key != ""
		row.trace = r.Trace // which is the same for all of one call
		if row.weight += 1 + len(r.Params)/bytesPerWeight; row.weight >= rowWeight {
			break
		}
	}
	text, _ := json.Marshal(entries) // text and numbers cannot fail
	row.requests = string(text)
	return row, hasKeys, requests[len(entries):]
}

func (row *inboxRow) unpack() ([]*storage.Request, error) {
	var entries []inboxEntry
	if err := json.Unmarshal([]byte(row.requests), &entries); err != nil {
		return nil, fmt.Errorf("row %d of the inbox: %w", row.id, err)
	}
	return collect(entries, func(e inboxEntry) *storage.Request {
		r := storage.Request{Trace: row.trace, Withdraws: e.Withdraws}
		r.Request = model.Request{Job: e.Job, Key: e.Key, KeepFirst: e.KeepFirst, Tenant: e.Tenant, Params: e.Params}
		if e.At != nil {
			r.At = time.Unix(0, *e.At).UTC()
		}
		return r.Stamp(row.added)
	}), nil
}

func (t *session) InboxEnd(onlyWithKeys bool) int64 {
	f := t.filter().and("id >= %s", t.inboxStart()).andIf(onlyWithKeys, "has_keys = 1")
	return t.number("SELECT id FROM punctual_inbox"+f.where()+" ORDER BY id DESC LIMIT 1", f.args...)
}

// takeOldest removes the first rows from $1 on, until their weight has reached $2.
const takeOldest = `DELETE FROM punctual_inbox WHERE id >= $1 AND id <= (
	SELECT max(id) FROM (
		SELECT id, sum(weight) OVER (ORDER BY id) - weight AS weight_before
		FROM (SELECT id, weight FROM punctual_inbox WHERE id >= $1 ORDER BY id LIMIT $2) AS oldest
	) AS weighed WHERE weight_before < $2
) RETURNING `

func (t *session) TakeInbox(limit int) (taken []*storage.Request, stoppedAt int64) {
	// With two takers at once, the later of two deposits could reach its job first.
	t.lockByName("punctual_inbox")
	start := t.inboxStart()
	t.tookInbox = true
	rows := inboxTable.read(t, takeOldest+inboxTable.names, []any{start, int64(limit)})
	slices.SortFunc(rows, func(a, b *inboxRow) int { return cmp.Compare(a.id, b.id) })
	for _, row := range rows {
		requests, err := row.unpack()
		t.err = cmp.Or(t.err, err)
		taken = append(taken, requests...)
		if limit -= row.weight; limit <= 0 {
			stoppedAt = row.id
		}
	}
	t.store.noteDeadRows(len(rows))
	return taken, stoppedAt
}
