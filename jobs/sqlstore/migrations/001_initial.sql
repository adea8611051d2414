-- One text serves both databases: dialect.go fills in the words in braces.
-- Times are nanoseconds since 1970, and flags are 0 or 1.

CREATE TABLE punctual_jobs (
    id           {id},
    name         {key} NOT NULL UNIQUE,
    job_group    {key} NOT NULL,
    app          {key} NOT NULL,
    paused       BIGINT NOT NULL,
    group_paused BIGINT NOT NULL,
    deleted      BIGINT NOT NULL,
    version      BIGINT NOT NULL,
    created_at   BIGINT,
    updated_at   BIGINT,
    search       {key} NOT NULL,
    refs         {key} NOT NULL,
    spec         TEXT NOT NULL
);
CREATE INDEX punctual_jobs_group ON punctual_jobs (job_group, name);
CREATE INDEX punctual_jobs_app ON punctual_jobs (app, name, deleted, paused, group_paused);
CREATE INDEX punctual_jobs_refs ON punctual_jobs (name) WHERE refs <> '';
{sqlite} CREATE INDEX punctual_jobs_search ON punctual_jobs (name, deleted, paused, group_paused, app, search);

CREATE TABLE punctual_schedules (
    job_id    {id},
    revision  BIGINT NOT NULL,
    queue     {key} NOT NULL,
    app       {key} NOT NULL,
    wake_at   BIGINT,
    priority  BIGINT NOT NULL,
    next_at   BIGINT,
    latest    BIGINT,
    running   BIGINT NOT NULL,
    queued    BIGINT NOT NULL,
    queued_at BIGINT,
    retry_at  BIGINT,
    busy_at   BIGINT,
    replacing BIGINT NOT NULL,
    failures  BIGINT NOT NULL,
    failed_at BIGINT,
    cursors   TEXT NOT NULL
) {hot};
CREATE INDEX punctual_schedules_wake ON punctual_schedules (queue, wake_at, priority DESC, job_id) WHERE wake_at IS NOT NULL;
CREATE INDEX punctual_schedules_next ON punctual_schedules (next_at, app) WHERE next_at IS NOT NULL;
CREATE INDEX punctual_schedules_failed ON punctual_schedules (failed_at, app) WHERE failed_at IS NOT NULL;

-- A run stays here until it ends, so that history is written once and never scanned for work.
CREATE TABLE punctual_open_runs (
    id            {id},
    job_id        BIGINT NOT NULL,
    job           {key} NOT NULL,
    app           {key} NOT NULL,
    state         {key} NOT NULL,
    planned_at    BIGINT NOT NULL,
    started_at    BIGINT,
    attempt       BIGINT NOT NULL,
    shards        BIGINT NOT NULL,
    last_id       BIGINT NOT NULL,
    owner         {key} NOT NULL,
    due_at        BIGINT,
    attempt_at    BIGINT,
    canceling     BIGINT NOT NULL,
    retries       BIGINT NOT NULL,
    interruptions BIGINT NOT NULL,
    cause         TEXT NOT NULL,
    handler       TEXT NOT NULL,
    node          TEXT NOT NULL,
    worker        TEXT NOT NULL,
    parts         TEXT NOT NULL,
    message       TEXT NOT NULL,
    params        TEXT NOT NULL
) {hot};
CREATE INDEX punctual_open_runs_job ON punctual_open_runs (job_id, state, due_at);
CREATE INDEX punctual_open_runs_canceling ON punctual_open_runs (id) WHERE canceling = 1;

CREATE TABLE punctual_runs (
    id         {id},
    job_id     BIGINT NOT NULL,
    job        {key} NOT NULL,
    app        {key} NOT NULL,
    state      {key} NOT NULL,
    planned_at BIGINT NOT NULL,
    started_at BIGINT,
    ended_at   BIGINT NOT NULL,
    attempt    BIGINT NOT NULL,
    shards     BIGINT NOT NULL,
    last_id    BIGINT NOT NULL,
    times      BIGINT NOT NULL,
    cause      TEXT NOT NULL,
    handler    TEXT NOT NULL,
    node       TEXT NOT NULL,
    worker     TEXT NOT NULL,
    message    TEXT NOT NULL,
    params     TEXT NOT NULL
);
-- A page of history merges one short range per state, whatever the filter.
CREATE INDEX punctual_runs_state ON punctual_runs (state, planned_at, id);
CREATE INDEX punctual_runs_job ON punctual_runs (job, state, planned_at, id);
CREATE INDEX punctual_runs_app ON punctual_runs (app, state, planned_at, id) WHERE app <> '';

CREATE TABLE punctual_attempts (
    id         {id},
    run_id     BIGINT NOT NULL,
    number     BIGINT NOT NULL,
    shard      BIGINT NOT NULL,
    started_at BIGINT,
    ended_at   BIGINT,
    state      TEXT NOT NULL,
    node       TEXT NOT NULL,
    worker     TEXT NOT NULL,
    message    TEXT NOT NULL
);
CREATE INDEX punctual_attempts_run ON punctual_attempts (run_id);

CREATE TABLE punctual_rollups (
    width        BIGINT NOT NULL,
    app          {key} NOT NULL,
    start_at     BIGINT NOT NULL,
    succeeded    BIGINT NOT NULL,
    failed       BIGINT NOT NULL,
    canceled     BIGINT NOT NULL,
    skipped      BIGINT NOT NULL,
    missed       BIGINT NOT NULL,
    started      BIGINT NOT NULL,
    lateness_sum BIGINT NOT NULL,
    lateness_max BIGINT NOT NULL,
    PRIMARY KEY (width, app, start_at)
);
CREATE INDEX punctual_rollups_start ON punctual_rollups (width, start_at);

CREATE TABLE punctual_nodes (
    id         {key} PRIMARY KEY,
    name       TEXT NOT NULL,
    queues     TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    seen_at    BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    draining   BIGINT NOT NULL,
    dead       BIGINT NOT NULL
);

CREATE TABLE punctual_records (
    namespace  {key} NOT NULL,
    name       {key} NOT NULL,
    version    BIGINT NOT NULL,
    expires_at BIGINT,
    value      {bytes},
    PRIMARY KEY (namespace, name)
);
CREATE INDEX punctual_records_expiry ON punctual_records (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE punctual_locks (
    name       {key} PRIMARY KEY,
    token      {key} NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX punctual_locks_expiry ON punctual_locks (expires_at);

{postgres} CREATE SEQUENCE punctual_job_ids;
{postgres} CREATE SEQUENCE punctual_run_ids;
{sqlite} CREATE TABLE punctual_sequences (name TEXT PRIMARY KEY, last BIGINT NOT NULL);
{sqlite} INSERT INTO punctual_sequences VALUES ('punctual_job_ids', 0), ('punctual_run_ids', 0);
