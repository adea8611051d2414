package sqlstore

import "github.com/punctual/punctual/jobs/internal/storage"

var logEndTable = newTable("punctual_log_ends",
	intColumn("attempt_id", func(r *storage.LogEnd) *int64 { return &r.AttemptID }),
	intColumn("run_id", func(r *storage.LogEnd) *int64 { return &r.RunID }),
	textColumn("log", func(r *storage.LogEnd) *string { return &r.Text }),
)

func (t *session) LogEnd(attemptID int64) string {
	for _, row := range logEndTable.get(t, []int64{attemptID}, "") {
		return row.Text
	}
	return ""
}
