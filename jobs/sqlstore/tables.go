package sqlstore

import (
	"cmp"
	"slices"
	"time"

	"github.com/punctual/punctual/jobs/internal/storage"
	"github.com/punctual/punctual/jobs/model"
)

var jobTable = newTable("punctual_jobs",
	intColumn("id", func(r *storage.Job) *int64 { return &r.ID }),
	textColumn("name", func(r *storage.Job) *string { return &r.Name }),
	textColumn("job_group", func(r *storage.Job) *string { return &r.Group }),
	textColumn("app", func(r *storage.Job) *string { return &r.App }),
	flagColumn("paused", func(r *storage.Job) *bool { return &r.Paused }),
	flagColumn("group_paused", func(r *storage.Job) *bool { return &r.GroupPaused }),
	flagColumn("deleted", func(r *storage.Job) *bool { return &r.Deleted }),
	intColumn("version", func(r *storage.Job) *int64 { return &r.Version }),
	timeColumn("created_at", func(r *storage.Job) *time.Time { return &r.Created }),
	timeColumn("updated_at", func(r *storage.Job) *time.Time { return &r.Updated }),
	textColumn("search", func(r *storage.Job) *string { return &r.Search }),
	textColumn("refs", func(r *storage.Job) *string { return &r.Refs }),
	textColumn("spec", func(r *storage.Job) *string { return &r.Spec }),
)

var scheduleTable = newTable("punctual_schedules", append([]column[storage.Schedule]{
	intColumn("job_id", func(r *storage.Schedule) *int64 { return &r.JobID }),
	intColumn("version", func(r *storage.Schedule) *int64 { return &r.Version }),
	intColumn("revision", func(r *storage.Schedule) *int64 { return &r.Revision }),
	textColumn("queue", func(r *storage.Schedule) *string { return &r.Queue }),
	textColumn("app", func(r *storage.Schedule) *string { return &r.App }),
	timeColumn("wake_at", func(r *storage.Schedule) *time.Time { return &r.WakeAt }),
	intColumn("priority", func(r *storage.Schedule) *int { return &r.Priority }),
	timeColumn("next_at", func(r *storage.Schedule) *time.Time { return &r.NextAt }),
	timeColumn("latest", func(r *storage.Schedule) *time.Time { return &r.Latest }),
	intColumn("running", func(r *storage.Schedule) *int { return &r.Running }),
	intColumn("queued", func(r *storage.Schedule) *int { return &r.Queued }),
	timeColumn("queued_at", func(r *storage.Schedule) *time.Time { return &r.QueuedAt }),
	timeColumn("retry_at", func(r *storage.Schedule) *time.Time { return &r.RetryAt }),
	timeColumn("busy_at", func(r *storage.Schedule) *time.Time { return &r.BusySince }),
	flagColumn("replacing", func(r *storage.Schedule) *bool { return &r.Replacing }),
	intColumn("requests", func(r *storage.Schedule) *int { return &r.Requests }),
	intColumn("request_seq", func(r *storage.Schedule) *int64 { return &r.LastSeq }),
	intColumn("serving", func(r *storage.Schedule) *int { return &r.Serving }),
	intColumn("failures", func(r *storage.Schedule) *int { return &r.Failures }),
	timeColumn("failed_at", func(r *storage.Schedule) *time.Time { return &r.FailedAt }),
	timeColumn("failed_for", func(r *storage.Schedule) *time.Time { return &r.FailedFor }),
	intColumn("failed_run", func(r *storage.Schedule) *int64 { return &r.FailedRun }),
	flagColumn("triggers_ended", func(r *storage.Schedule) *bool { return &r.TriggersEnded }),
	textColumn("cursors", func(r *storage.Schedule) *string { return &r.CursorText }),
	timeColumn("tenants_at", func(r *storage.Schedule) *time.Time { return &r.TenantsAt }),
	textColumn("starts", func(r *storage.Schedule) *string { return &r.Starts }),
}, lineColumns(func(r *storage.Schedule) *storage.Line { return &r.Line })...)...)

var runColumns = []column[storage.Run]{
	intColumn("id", func(r *storage.Run) *int64 { return &r.ID }),
	intColumn("job_id", func(r *storage.Run) *int64 { return &r.JobID }),
	textColumn("job", func(r *storage.Run) *string { return &r.Job }),
	textColumn("app", func(r *storage.Run) *string { return &r.App }),
	textColumn("state", func(r *storage.Run) *string { return (*string)(&r.State) }),
	timeColumn("planned_at", func(r *storage.Run) *time.Time { return &r.Planned }),
	timeColumn("started_at", func(r *storage.Run) *time.Time { return &r.Started }),
	intColumn("attempt", func(r *storage.Run) *int { return &r.Attempt }),
	intColumn("shards", func(r *storage.Run) *int { return &r.Shards }),
	intColumn("last_id", func(r *storage.Run) *int { return &r.LaterIDs }),
	intColumn("parent_id", func(r *storage.Run) *int64 { return &r.Parent }),
	intColumn("flow_id", func(r *storage.Run) *int64 { return &r.Flow }),
	intColumn("rerun_of", func(r *storage.Run) *int64 { return &r.RerunOf }),
	timeColumn("ready_at", func(r *storage.Run) *time.Time { return &r.Due }),
	textColumn("request_key", func(r *storage.Run) *string { return &r.Key }),
	textColumn("tenant", func(r *storage.Run) *string { return &r.Tenant }),
	flagColumn("is_request", func(r *storage.Run) *bool { return &r.IsRequest }),
	flagColumn("job_params", func(r *storage.Run) *bool { return &r.HasJobParams }),
	textColumn("root_zone", func(r *storage.Run) *string { return &r.RootZone }),
	textColumn("cause", func(r *storage.Run) *string { return (*string)(&r.Cause) }),
	textColumn("handler", func(r *storage.Run) *string { return &r.Handler }),
	textColumn("node", func(r *storage.Run) *string { return &r.Node }),
	textColumn("worker", func(r *storage.Run) *string { return &r.Worker }),
	textColumn("message", func(r *storage.Run) *string { return &r.Message }),
	textColumn("params", func(r *storage.Run) *string { return &r.Params }),
}

var openRunTable = newTable("punctual_open_runs", append(slices.Clone(runColumns),
	textColumn("owner", func(r *storage.Run) *string { return &r.Owner }),
	timeColumn("due_at", func(r *storage.Run) *time.Time { return &r.AttemptDue }),
	timeColumn("attempt_at", func(r *storage.Run) *time.Time { return &r.AttemptAt }),
	flagColumn("canceling", func(r *storage.Run) *bool { return &r.Canceling }),
	flagColumn("resting", func(r *storage.Run) *bool { return &r.Resting }),
	flagColumn("stuck", func(r *storage.Run) *bool { return &r.Stuck }),
	intColumn("lane", func(r *storage.Run) *int { return &r.Lane }),
	flagColumn("unserved", func(r *storage.Run) *bool { return &r.Unserved }),
	intColumn("retries", func(r *storage.Run) *int { return &r.Retries }),
	intColumn("interruptions", func(r *storage.Run) *int { return &r.Interruptions }),
	intColumn("attempt_id", func(r *storage.Run) *int64 { return &r.LaterID }),
	flagColumn("backfill", func(r *storage.Run) *bool { return &r.Backfill }),
	textColumn("parts", func(r *storage.Run) *string { return &r.ShardText }),
	flagColumn("followed", func(r *storage.Run) *bool { return &r.Followed }),
	textColumn("superseded", func(r *storage.Run) *string { return &r.Superseded }),
	textColumn("trace", func(r *storage.Run) *string { return &r.Trace }),
)...).completing(completeRun)

// completeRun fills in what a row leaves out when it is the usual thing.
func completeRun(r *storage.Run) {
	r.Due = cmp.Or(r.Due, r.Planned)
	r.Count = max(r.Count, 1)
}

// completeEndedRun also serves the rows of format 5 and before, which lack two flags.
func completeEndedRun(r *storage.Run) {
	completeRun(r)
	r.IsRequest = r.IsRequest || r.Cause == model.ByRequest || r.Key != ""
	r.HasJobParams = r.HasJobParams || r.Cause == model.ByTrigger || r.Cause == model.ByBackfill || r.Parent != 0
}

var endedRunTable = newTable("punctual_runs", append(slices.Clone(runColumns),
	timeColumn("ended_at", func(r *storage.Run) *time.Time { return &r.Ended }),
	intColumn("place", func(r *storage.Run) *int64 { return &r.Serial }),
	intColumn("times", func(r *storage.Run) *int { return &r.Count }),
	intColumn("rerun_as", func(r *storage.Run) *int64 { return &r.RerunAs }),
)...).completing(completeEndedRun)

var attemptTable = newTable("punctual_attempts",
	intColumn("id", func(r *model.Attempt) *int64 { return &r.ID }),
	intColumn("run_id", func(r *model.Attempt) *int64 { return &r.RunID }),
	intColumn("number", func(r *model.Attempt) *int { return &r.Number }),
	intColumn("shard", func(r *model.Attempt) *int { return &r.Shard }),
	timeColumn("started_at", func(r *model.Attempt) *time.Time { return &r.Started }),
	timeColumn("ended_at", func(r *model.Attempt) *time.Time { return &r.Ended }),
	textColumn("state", func(r *model.Attempt) *string { return (*string)(&r.State) }),
	textColumn("node", func(r *model.Attempt) *string { return &r.Node }),
	textColumn("worker", func(r *model.Attempt) *string { return &r.Worker }),
	textColumn("message", func(r *model.Attempt) *string { return &r.Message }),
)

var rollupTable = newTable("punctual_rollups",
	intColumn("width", func(r *storage.Rollup) *time.Duration { return &r.Width }),
	textColumn("app", func(r *storage.Rollup) *string { return &r.App }),
	timeColumn("start_at", func(r *storage.Rollup) *time.Time { return &r.Start }),
	intColumn("succeeded", func(r *storage.Rollup) *int64 { return &r.Succeeded }),
	intColumn("failed", func(r *storage.Rollup) *int64 { return &r.Failed }),
	intColumn("canceled", func(r *storage.Rollup) *int64 { return &r.Canceled }),
	intColumn("skipped", func(r *storage.Rollup) *int64 { return &r.Skipped }),
	intColumn("missed", func(r *storage.Rollup) *int64 { return &r.Missed }),
	intColumn("started", func(r *storage.Rollup) *int64 { return &r.Started }),
	intColumn("lateness_sum", func(r *storage.Rollup) *int64 { return &r.LatenessSum }),
	intColumn("lateness_max", func(r *storage.Rollup) *int64 { return &r.LatenessMax }),
)

var nodeTable = newTable("punctual_nodes",
	textColumn("id", func(r *storage.Node) *string { return &r.ID }),
	textColumn("name", func(r *storage.Node) *string { return &r.Name }),
	textColumn("queues", func(r *storage.Node) *string { return &r.Queues }),
	timeColumn("started_at", func(r *storage.Node) *time.Time { return &r.Started }),
	timeColumn("seen_at", func(r *storage.Node) *time.Time { return &r.Seen }),
	timeColumn("expires_at", func(r *storage.Node) *time.Time { return &r.Expires }),
	flagColumn("draining", func(r *storage.Node) *bool { return &r.Draining }),
	flagColumn("dead", func(r *storage.Node) *bool { return &r.Dead }),
)
