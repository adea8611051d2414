package sqlstore

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	sqlitedriver "modernc.org/sqlite"

	"github.com/punctual/punctual/jobs/internal/check"
	"github.com/punctual/punctual/jobs/internal/storage"
)

// The statements in this file run in a transaction of the application's. So they use
// nothing of any one driver, and do not rely on its search_path.

// driverCheck is a function that only this package's SQLite has. A statement that calls
// it fails, before it writes, on any other copy of SQLite. Two copies in one process do
// not see each other's locks, and would corrupt the file.
const driverCheck = "punctual_driver"

func init() {
	sqlitedriver.MustRegisterDeterministicScalarFunction(driverCheck, 0,
		func(*sqlitedriver.FunctionContext, []driver.Value) (driver.Value, error) { return int64(1), nil })
}

// callerFilter starts the conditions of a statement in the application's transaction.
func (d database) callerFilter() *filter {
	f := &filter{dialect: d.dialect}
	return f.andIf(d.dialect == sqlite, driverCheck+"() = 1")
}

// execForCaller reports whether a statement has changed a row.
func (d database) execForCaller(exec storage.Exec, query string, args []any) (bool, error) {
	affected, err := exec(query, args...)
	switch {
	case err == nil:
		return affected > 0, nil
	case errors.Is(err, check.ErrInvalid):
		return false, err
	case strings.Contains(err.Error(), driverCheck):
		return false, check.Invalid("tx", "is not from the store's SQLite driver. Two copies of SQLite in one process corrupt the file, "+
			"so open it only with Store.OpenDB, or with the driver modernc.org/sqlite")
	}
	return false, d.describe(fmt.Errorf("writing in the caller's transaction, which must be on this database: %w", err))
}

func (d database) Deposit(exec storage.Exec, deposit storage.Deposit) (stored bool, err error) {
	for rest := deposit.Requests; len(rest) > 0; {
		var row inboxRow
		var hasKeys bool
		row, hasKeys, rest = packInbox(rest)
		f := d.callerFilter()
		now := postgresClock
		if !deposit.Now.IsZero() {
			now = "CAST(" + f.param(deposit.Now) + " AS BIGINT)"
		}
		query := fmt.Sprintf(`INSERT INTO %spunctual_inbox (added_at, has_keys, weight, trace, requests)
			SELECT %s, CAST(%s AS BIGINT), CAST(%s AS BIGINT), CAST(%s AS TEXT), CAST(%s AS TEXT)`,
			d.schema, now, f.param(flag(hasKeys)), f.param(int64(row.weight)), f.param(row.trace), f.param(row.requests))
		if !stored { // the first statement decides for all
			d.ifJobsHaveRoom(f, deposit)
		}
		if stored, err = d.execForCaller(exec, query+f.where(), f.args); !stored {
			break
		}
	}
	return stored, err
}

// ifJobsHaveRoom adds the condition that a deposit's jobs exist, and none has too many requests.
func (d database) ifJobsHaveRoom(f *filter, deposit storage.Deposit) {
	names, _ := json.Marshal(deposit.IfJobs) // text cannot fail
	requests := fmt.Sprintf(`SELECT requests FROM %spunctual_schedules
		WHERE job_id = (SELECT id FROM %[1]spunctual_jobs WHERE name = list.value AND deleted = 0)
		ORDER BY version DESC LIMIT 1`, d.schema)
	condition := fmt.Sprintf("NOT EXISTS (SELECT 1 FROM %s WHERE coalesce((%s) > CAST(%s AS BIGINT), true))",
		fmt.Sprintf(d.dialect.jsonElements, f.param(string(names))), requests, f.param(int64(deposit.IfAtMost)))
	if deposit.OrOldSnapshot && d.dialect == postgres { // a writer on SQLite always sees the latest commits
		condition = "(" + condition + " OR current_setting('transaction_isolation') <> 'read committed')"
	}
	f.conditions = append(f.conditions, condition)
}
