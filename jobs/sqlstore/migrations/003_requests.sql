-- A request waits here, in as few bytes and indexes as will do, until it becomes a run.
CREATE TABLE punctual_requests (
    job_id      BIGINT NOT NULL,
    due_at      BIGINT NOT NULL,
    seq         BIGINT NOT NULL,
    planned_at  BIGINT NOT NULL,
    added_at    BIGINT NOT NULL,
    request_key {key} NOT NULL,
    params      TEXT NOT NULL,
    PRIMARY KEY (job_id, due_at, seq)
)
{sqlite} WITHOUT ROWID
{hot};
CREATE UNIQUE INDEX punctual_requests_key ON punctual_requests (job_id, request_key) WHERE request_key <> '';

-- Callers' own transactions insert here, and so lock nothing that a node needs.
CREATE TABLE punctual_inbox (
    {sqlite} id INTEGER PRIMARY KEY,
    {postgres} id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    job         {key} NOT NULL,
    planned_at  BIGINT NOT NULL,
    added_at    BIGINT NOT NULL,
    request_key TEXT NOT NULL,
    params      TEXT NOT NULL
) {hot};
CREATE INDEX punctual_inbox_job ON punctual_inbox (job, id);

ALTER TABLE punctual_schedules ADD COLUMN requests BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_schedules ADD COLUMN request_at BIGINT;
ALTER TABLE punctual_schedules ADD COLUMN request_head BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_schedules ADD COLUMN request_seq BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_schedules ADD COLUMN serving BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_schedules ADD COLUMN resume_at BIGINT;
CREATE INDEX punctual_schedules_requests ON punctual_schedules (request_at) WHERE request_at IS NOT NULL;

ALTER TABLE punctual_runs ADD COLUMN request_key TEXT NOT NULL DEFAULT '';
ALTER TABLE punctual_open_runs ADD COLUMN request_key {key} NOT NULL DEFAULT '';
ALTER TABLE punctual_open_runs ADD COLUMN resting BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_open_runs ADD COLUMN stuck BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_open_runs ADD COLUMN lane BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_open_runs ADD COLUMN unserved BIGINT NOT NULL DEFAULT 0;
DROP INDEX punctual_open_runs_job;
CREATE INDEX punctual_open_runs_job ON punctual_open_runs (job_id, state, resting, due_at, id);
CREATE INDEX punctual_open_runs_key ON punctual_open_runs (job_id, request_key) WHERE request_key <> '';
CREATE INDEX punctual_open_runs_stuck ON punctual_open_runs (id) WHERE stuck = 1;
CREATE INDEX punctual_open_runs_unserved ON punctual_open_runs (app) WHERE unserved = 1;
