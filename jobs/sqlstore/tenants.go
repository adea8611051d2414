package sqlstore

import (
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
)

// lineColumns are the columns of a line, which the row type R holds.
func lineColumns[R any](line func(*R) *storage.Line) []column[R] {
	return []column[R]{
		intColumn("line_requests", func(r *R) *int { return &line(r).Requests }),
		intColumn("line_resting", func(r *R) *int { return &line(r).Resting }),
		intColumn("line_serving", func(r *R) *int { return &line(r).Serving }),
		timeColumn("request_at", func(r *R) *time.Time { return &line(r).Head.DueAt }),
		intColumn("request_head", func(r *R) *int64 { return &line(r).Head.Seq }),
		timeColumn("resume_at", func(r *R) *time.Time { return &line(r).ResumeAt }),
		timeColumn("turn_at", func(r *R) *time.Time { return &line(r).Turn.DueAt }),
		intColumn("turn_seq", func(r *R) *int64 { return &line(r).Turn.Seq }),
		textColumn("line_starts", func(r *R) *string { return &line(r).Starts }),
	}
}

var (
	tenantTable = newTable("punctual_tenants", append([]column[storage.Line]{
		intColumn("job_id", func(r *storage.Line) *int64 { return &r.JobID }),
		textColumn("tenant", func(r *storage.Line) *string { return &r.Tenant }),
		timeColumn("expires_at", func(r *storage.Line) *time.Time { return &r.Expires }),
	}, lineColumns(func(r *storage.Line) *storage.Line { return r })...)...)

	tenantUpserts = tenantTable.inserts.and(replaceOnConflict(tenantTable.columns, 2))
)

func (t *session) Lines(tenants []storage.Name) []*storage.Line {
	return tenantTable.named(t, tenants, "job_id", "tenant", "")
}

func (t *session) LinesByTurn(stretches []storage.Stretch) []*storage.Line {
	return tenantTable.inStretches(t, stretches, t.indexedBy("punctual_tenants_turn")+
		" WHERE turn_at IS NOT NULL AND "+t.store.dialect.jobID+" = given.job AND (turn_at, turn_seq) >= (given.due, given.seq)"+
		" ORDER BY turn_at, turn_seq LIMIT given.size")
}

const somethingWaits = "line_requests + line_resting > 0"

func (t *session) BusyLines(jobID int64, limit int) []*storage.Line {
	f := t.filter(somethingWaits).and("job_id = %s", jobID)
	return tenantTable.find(t, f, f.limit(limit))
}

func (t *session) LongestLines(jobID int64, limit int) []*storage.Line {
	f := t.filter("line_requests > 0").and("job_id = %s", jobID)
	return tenantTable.find(t, f, " ORDER BY line_requests DESC, tenant"+f.limit(limit))
}

func (t *session) SaveLines(changed []*storage.Line, emptied []storage.Name) {
	tenantTable.write(t, tenantUpserts, changed)
	byJob := map[int64][]string{}
	for _, name := range emptied {
		byJob[name.JobID] = append(byJob[name.JobID], name.Text)
	}
	for jobID, tenants := range byJob {
		f := t.filter().and("job_id = %s", jobID).in("tenant", tenants)
		t.post("DELETE FROM punctual_tenants"+f.where(), f.args...)
	}
}

func (t *session) ResetTurns(jobID int64, now time.Time) {
	const due = "CASE WHEN request_at IS NULL OR resume_at < request_at THEN resume_at ELSE request_at END"
	t.post("UPDATE punctual_tenants SET turn_at = nullif("+t.store.dialect.greatest+"("+due+", $2), $3) WHERE job_id = $1 AND "+somethingWaits,
		jobID, nanos(now), nanos(storage.Parked))
}
