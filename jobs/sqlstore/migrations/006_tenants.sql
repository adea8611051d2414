-- A job's requests wait in one line for each tenant. Some indexes spell the job's ID
-- in a way of their own: see dialect.jobID.
{postgres} ALTER TABLE punctual_requests
{postgres}     ADD COLUMN tenant {key} NOT NULL DEFAULT '',
{postgres}     ADD COLUMN trace TEXT NOT NULL DEFAULT '',
{postgres}     DROP CONSTRAINT punctual_requests_pkey,
{postgres}     ADD PRIMARY KEY (job_id, tenant, due_at, seq);
{postgres} DROP INDEX punctual_requests_key;
{sqlite} ALTER TABLE punctual_requests RENAME TO punctual_old_requests;
{sqlite} CREATE TABLE punctual_requests (
{sqlite}     job_id      BIGINT NOT NULL,
{sqlite}     tenant      TEXT NOT NULL,
{sqlite}     due_at      BIGINT NOT NULL,
{sqlite}     seq         BIGINT NOT NULL,
{sqlite}     planned_at  BIGINT NOT NULL,
{sqlite}     added_at    BIGINT NOT NULL,
{sqlite}     request_key TEXT NOT NULL,
{sqlite}     trace       TEXT NOT NULL,
{sqlite}     params      TEXT NOT NULL,
{sqlite}     PRIMARY KEY (job_id, tenant, due_at, seq)
{sqlite} ) WITHOUT ROWID;
{sqlite} INSERT INTO punctual_requests
{sqlite} SELECT job_id, '', due_at, seq, planned_at, added_at, request_key, '', params FROM punctual_old_requests;
{sqlite} DROP TABLE punctual_old_requests;
CREATE UNIQUE INDEX punctual_requests_key ON punctual_requests ({job}, request_key) WHERE request_key <> '';
CREATE INDEX punctual_requests_due ON punctual_requests (job_id, due_at, seq) WHERE tenant <> '';

-- A row for each tenant that has work. The empty tenant's is part of the schedule.
CREATE TABLE punctual_tenants (
    job_id        BIGINT NOT NULL,
    tenant        {key} NOT NULL,
    line_requests BIGINT NOT NULL,
    line_resting  BIGINT NOT NULL,
    line_serving  BIGINT NOT NULL,
    request_at    BIGINT,
    request_head  BIGINT NOT NULL,
    resume_at     BIGINT,
    turn_at       BIGINT,
    turn_seq      BIGINT NOT NULL,
    expires_at    BIGINT,
    line_starts   TEXT NOT NULL,
    PRIMARY KEY (job_id, tenant)
)
{sqlite} WITHOUT ROWID
{hot};
CREATE INDEX punctual_tenants_turn ON punctual_tenants ({job}, turn_at, turn_seq) WHERE turn_at IS NOT NULL;
CREATE INDEX punctual_tenants_expiry ON punctual_tenants (expires_at) WHERE expires_at IS NOT NULL;

-- Ended runs keep 0 in is_request and job_params: tables.go tells from their causes.
ALTER TABLE punctual_runs ADD COLUMN tenant {key} NOT NULL DEFAULT '';
ALTER TABLE punctual_runs ADD COLUMN is_request BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_runs ADD COLUMN job_params BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_runs ADD COLUMN rerun_as BIGINT NOT NULL DEFAULT 0;
UPDATE punctual_runs SET rerun_as = rerun.latest
FROM (
    SELECT rerun_of AS original, max(id) AS latest FROM (
        SELECT rerun_of, id FROM punctual_runs WHERE rerun_of <> 0
        UNION ALL SELECT rerun_of, id FROM punctual_open_runs WHERE rerun_of <> 0
    ) AS reruns GROUP BY rerun_of
) AS rerun
WHERE punctual_runs.id = rerun.original;
CREATE INDEX punctual_runs_tenant ON punctual_runs (tenant, state, planned_at, id) WHERE tenant <> '';
-- Most runs end within a minute of their planned time, so that time's indexes find them.
CREATE INDEX punctual_runs_late ON punctual_runs (ended_at, planned_at) WHERE abs(ended_at - planned_at) > 60000000000;

ALTER TABLE punctual_open_runs ADD COLUMN tenant {key} NOT NULL DEFAULT '';
ALTER TABLE punctual_open_runs ADD COLUMN is_request BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_open_runs ADD COLUMN job_params BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_open_runs ADD COLUMN followed BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_open_runs ADD COLUMN superseded TEXT NOT NULL DEFAULT '';
ALTER TABLE punctual_open_runs ADD COLUMN trace TEXT NOT NULL DEFAULT '';
UPDATE punctual_open_runs SET is_request = 1 WHERE cause = 'request';
UPDATE punctual_open_runs SET job_params = 1 WHERE cause IN ('trigger', 'backfill') OR parent_id <> 0;
UPDATE punctual_open_runs SET followed = 1 WHERE request_key <> '';
-- A rerun of a request that has yet to start becomes a request.
UPDATE punctual_open_runs SET is_request = 1, resting = 1
WHERE cause = 'rerun' AND state = 'queued'
    AND (request_key <> '' OR EXISTS (SELECT 1 FROM punctual_runs AS old WHERE old.id = punctual_open_runs.rerun_of AND old.cause = 'request'));
DROP INDEX punctual_open_runs_key;
CREATE INDEX punctual_open_runs_key ON punctual_open_runs ({job}, request_key) WHERE request_key <> '';
CREATE INDEX punctual_open_runs_resting ON punctual_open_runs ({job}, tenant, due_at, id) WHERE resting = 1;

ALTER TABLE punctual_schedules ADD COLUMN line_requests BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_schedules ADD COLUMN line_resting BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_schedules ADD COLUMN line_serving BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_schedules ADD COLUMN turn_at BIGINT;
ALTER TABLE punctual_schedules ADD COLUMN turn_seq BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_schedules ADD COLUMN line_starts TEXT NOT NULL DEFAULT '';
ALTER TABLE punctual_schedules ADD COLUMN tenants_at BIGINT;
ALTER TABLE punctual_schedules ADD COLUMN starts TEXT NOT NULL DEFAULT '';
ALTER TABLE punctual_schedules ADD COLUMN failed_for BIGINT;
ALTER TABLE punctual_schedules ADD COLUMN failed_run BIGINT NOT NULL DEFAULT 0;
UPDATE punctual_schedules SET
    line_resting = waiting.runs, resume_at = waiting.first_due, request_seq = request_seq + 1,
    requests = requests + waiting.reruns, queued = queued - waiting.reruns
FROM (
    SELECT job_id AS job, count(*) AS runs, count(*) FILTER (WHERE state = 'queued') AS reruns, min(due_at) AS first_due
    FROM punctual_open_runs WHERE resting = 1 GROUP BY job_id
) AS waiting
WHERE punctual_schedules.job_id = waiting.job;
-- 8835955200000000000 is the due time of a parked request.
UPDATE punctual_schedules SET
    line_requests = requests, line_serving = serving,
    turn_at = nullif(CASE WHEN request_at IS NULL OR resume_at < request_at THEN resume_at ELSE request_at END, 8835955200000000000)
WHERE request_seq > 0;
UPDATE punctual_schedules SET wake_at = turn_at WHERE wake_at IS NULL AND turn_at IS NOT NULL;
UPDATE punctual_schedules SET failed_run = coalesce((
    SELECT max(r.id) FROM punctual_jobs AS j, punctual_runs AS r
    WHERE j.id = punctual_schedules.job_id AND r.job = j.name AND r.state = 'failed' AND r.ended_at = failed_at
), 0) WHERE failed_at IS NOT NULL;
UPDATE punctual_schedules SET failed_for = (SELECT planned_at FROM punctual_runs WHERE id = failed_run) WHERE failed_at IS NOT NULL;
DROP INDEX punctual_schedules_requests;
CREATE INDEX punctual_schedules_requests ON punctual_schedules (app) WHERE requests > 0;

-- A row of the inbox now holds all the requests of one call, as JSON.
DROP INDEX punctual_inbox_job;
ALTER TABLE punctual_inbox ADD COLUMN has_keys BIGINT NOT NULL DEFAULT 1;
ALTER TABLE punctual_inbox ADD COLUMN weight BIGINT NOT NULL DEFAULT 1;
ALTER TABLE punctual_inbox ADD COLUMN trace TEXT NOT NULL DEFAULT '';
ALTER TABLE punctual_inbox ADD COLUMN requests TEXT NOT NULL DEFAULT '';
UPDATE punctual_inbox SET weight = 1 + length(params) / 1024, requests =
{sqlite} json_array(json_object('job', job, 'at', planned_at, 'key', request_key, 'params', params));
{postgres} json_build_array(json_build_object('job', job, 'at', planned_at, 'key', request_key, 'params', params))::text;
ALTER TABLE punctual_inbox DROP COLUMN job;
ALTER TABLE punctual_inbox DROP COLUMN planned_at;
ALTER TABLE punctual_inbox DROP COLUMN request_key;
ALTER TABLE punctual_inbox DROP COLUMN params;
CREATE INDEX punctual_inbox_keys ON punctual_inbox (id) WHERE has_keys = 1;

-- A row of the inbox draws its ID again when its transaction commits, so that the IDs
-- are in the order of the commits. SQLite has one writer at a time, and needs no help.
-- The function finds its table through the schema of the trigger's own table, and its
-- row by its address, which takes no lock that a serializable transaction minds.
{postgres} CREATE FUNCTION punctual_stamp() RETURNS trigger LANGUAGE plpgsql
{postgres} SET search_path = pg_catalog SET enable_seqscan = off AS $$
{postgres} BEGIN
{postgres}     PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
{postgres}     UPDATE punctual_inbox SET id = DEFAULT WHERE ctid = NEW.ctid;
{postgres}     RETURN NULL;
{postgres} END $$;
{postgres} CREATE CONSTRAINT TRIGGER punctual_stamp AFTER INSERT ON punctual_inbox
{postgres} DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION punctual_stamp();

-- A handler's transaction inserts here to succeed, and the row goes when the run ends. On
-- PostgreSQL its commit checks that the attempt is still the run's present one. It locks the
-- run only then, so an open transaction holds up no node. It never writes the run, so
-- serializable transactions of different runs do not conflict.
CREATE TABLE punctual_successes (
    run_id     BIGINT NOT NULL,
    attempt    BIGINT NOT NULL,
    attempt_at BIGINT NOT NULL,
    owner      TEXT NOT NULL,
    PRIMARY KEY (run_id, attempt, attempt_at)
) {hot};
{postgres} CREATE FUNCTION punctual_succeed() RETURNS trigger LANGUAGE plpgsql
{postgres} SET search_path = pg_catalog SET enable_seqscan = off AS $$
{postgres} BEGIN
{postgres}     PERFORM set_config('search_path', quote_ident(TG_TABLE_SCHEMA), true);
{postgres}     PERFORM 1 FROM punctual_open_runs
{postgres}     WHERE id = NEW.run_id AND attempt = NEW.attempt AND attempt_at = NEW.attempt_at AND owner = NEW.owner FOR KEY SHARE;
{postgres}     IF NOT FOUND THEN
{postgres}         RAISE 'punctual: run % has succeeded already, or is no longer this attempt''s', NEW.run_id;
{postgres}     END IF;
{postgres}     RETURN NULL;
{postgres} END $$;
{postgres} CREATE CONSTRAINT TRIGGER punctual_succeed AFTER INSERT ON punctual_successes
{postgres} DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION punctual_succeed();

-- The end of the log of each attempt on a worker that did not succeed.
CREATE TABLE punctual_log_ends (
    attempt_id {id},
    run_id     BIGINT NOT NULL,
    log        TEXT NOT NULL
);
CREATE INDEX punctual_log_ends_run ON punctual_log_ends (run_id);

-- Parameters of some KiB would be compressed and moved to another table each time that they
-- are written, which takes longer than all the rest of a run. Rows that pass quickly now stay
-- whole up to the size of a page. History is compressed in place, with lz4 if the server has it.
{postgres} ALTER TABLE punctual_inbox SET (toast_tuple_target = 8160);
{postgres} ALTER TABLE punctual_requests SET (toast_tuple_target = 8160);
{postgres} ALTER TABLE punctual_open_runs SET (toast_tuple_target = 8160);
{postgres} ALTER TABLE punctual_runs ALTER COLUMN params SET STORAGE MAIN;
{postgres} DO $$ BEGIN
{postgres}     EXECUTE 'ALTER TABLE punctual_inbox ALTER COLUMN requests SET COMPRESSION lz4';
{postgres}     EXECUTE 'ALTER TABLE punctual_requests ALTER COLUMN params SET COMPRESSION lz4';
{postgres}     EXECUTE 'ALTER TABLE punctual_open_runs ALTER COLUMN params SET COMPRESSION lz4';
{postgres}     EXECUTE 'ALTER TABLE punctual_runs ALTER COLUMN params SET COMPRESSION lz4';
{postgres}     EXECUTE 'ALTER TABLE punctual_log_ends ALTER COLUMN log SET COMPRESSION lz4';
{postgres} EXCEPTION WHEN feature_not_supported OR syntax_error THEN NULL;
{postgres} END $$;
