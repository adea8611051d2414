package sqlstore

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/punctual/punctual/jobs/internal/storage"
)

var inboxTable = newTable("punctual_inbox", append([]column[storage.Request]{
	intColumn("id", func(r *storage.Request) *int64 { return &r.Seq }), // the database draws it
	textColumn("job", func(r *storage.Request) *string { return &r.Job }),
}, requestColumns...)...)

// rowsPerDeposit keeps the parameters of a statement few, as SQLite's drivers
// take quadratic time to bind them.
const rowsPerDeposit = 50

// Deposit serves package jobs. It only inserts, so the caller's transaction takes
// no lock that a node could wait for, and it uses nothing of any one driver.
func (s *Store) Deposit(exec storage.Exec, requests []*storage.Request) error {
	columns := inboxTable.columns[1:]
	names := collect(columns, func(c column[storage.Request]) string { return c.name })
	insert := fmt.Sprintf("INSERT INTO %s%s (%s) VALUES ", s.schema, inboxTable.name, strings.Join(names, ", "))
	for chunk := range slices.Chunk(requests, rowsPerDeposit) {
		f := &filter{dialect: s.dialect}
		rows := collect(chunk, func(r *storage.Request) string {
			params := collect(columns, func(c column[storage.Request]) string { return f.param(c.value(r)) })
			return "(" + strings.Join(params, ", ") + ")"
		})
		if err := exec(insert+strings.Join(rows, ", "), f.args...); err != nil {
			return s.describe(fmt.Errorf("adding requests in the caller's transaction, which must be on this database: %w", err))
		}
	}
	return nil
}

func (t *session) InboxJobs() []string {
	return t.distinct("job", "punctual_inbox WHERE true", math.MaxInt32)
}

func (t *session) TakeInbox(job string, limit int) []*storage.Request {
	f := t.filter().and("job = %s", job)
	f.conditions = []string{"id IN (SELECT id FROM punctual_inbox" + f.where() + " ORDER BY job, id" + f.limit(limit) + ")"}
	requests := inboxTable.take(t, f)
	slices.SortFunc(requests, func(a, b *storage.Request) int { return cmp.Compare(a.Seq, b.Seq) })
	return requests
}
