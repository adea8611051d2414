-- IDs follow the clock, so that a restored copy does not give them out again.
-- They have gaps, so the rows of history get places to be counted by.
ALTER TABLE punctual_runs ADD COLUMN place BIGINT NOT NULL DEFAULT 0;
{sqlite} INSERT INTO punctual_sequences SELECT 'punctual_places', last FROM punctual_sequences WHERE name = 'punctual_run_ids';
{postgres} CREATE SEQUENCE punctual_places;
{postgres} SELECT setval('punctual_places', last_value, is_called) FROM punctual_run_ids;

-- punctual_draw takes n consecutive values from at least lowest, and returns the
-- last. Leaving the inner block by an exception frees its lock at once, and does
-- not undo setval.
{postgres} CREATE FUNCTION punctual_draw(counter regclass, n bigint, lowest bigint) RETURNS bigint LANGUAGE plpgsql AS $$
{postgres} DECLARE drawn bigint;
{postgres} BEGIN
{postgres}     BEGIN
{postgres}         PERFORM pg_advisory_xact_lock(hashtext('punctual_draw'), counter::oid::int);
{postgres}         drawn := setval(counter, greatest(nextval(counter), lowest) + n - 1);
{postgres}         RAISE SQLSTATE 'PU001';
{postgres}     EXCEPTION WHEN SQLSTATE 'PU001' THEN
{postgres}         RETURN drawn;
{postgres}     END;
{postgres} END $$;

-- A later attempt or shard draws its ID, and has a row with no state until it
-- ends. In version 1 its ID was its run's, with a count from bit 42 up.
ALTER TABLE punctual_open_runs ADD COLUMN attempt_id BIGINT NOT NULL DEFAULT 0;
UPDATE punctual_open_runs SET attempt_id = last_id * 4398046511104 + id WHERE last_id > 0;
WITH RECURSIVE used(run_id, seq) AS (
    SELECT id, last_id FROM punctual_open_runs WHERE last_id > 0
    UNION ALL SELECT run_id, seq - 1 FROM used WHERE seq > 1
)
INSERT INTO punctual_attempts (id, run_id, number, shard, state, node, worker, message)
SELECT seq * 4398046511104 + run_id, run_id, 0, 0, '', '', '', '' FROM used WHERE true
ON CONFLICT (id) DO NOTHING;

-- Flows. A root's flow_id is 0, and a ready_at of NULL means planned_at.
ALTER TABLE punctual_open_runs ADD COLUMN parent_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_open_runs ADD COLUMN flow_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_open_runs ADD COLUMN rerun_of BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_open_runs ADD COLUMN ready_at BIGINT;
ALTER TABLE punctual_open_runs ADD COLUMN root_zone TEXT NOT NULL DEFAULT '';
ALTER TABLE punctual_open_runs ADD COLUMN backfill BIGINT NOT NULL DEFAULT 0;
CREATE INDEX punctual_open_runs_flow ON punctual_open_runs (flow_id) WHERE flow_id <> 0;
ALTER TABLE punctual_runs ADD COLUMN parent_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_runs ADD COLUMN flow_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_runs ADD COLUMN rerun_of BIGINT NOT NULL DEFAULT 0;
ALTER TABLE punctual_runs ADD COLUMN ready_at BIGINT;
ALTER TABLE punctual_runs ADD COLUMN root_zone TEXT NOT NULL DEFAULT '';
CREATE INDEX punctual_runs_flow ON punctual_runs (flow_id) WHERE flow_id <> 0;

-- A cursor with no next time starts with a comma, and each ends with a semicolon.
ALTER TABLE punctual_schedules ADD COLUMN triggers_ended BIGINT NOT NULL DEFAULT 0;
UPDATE punctual_schedules SET triggers_ended = 1
WHERE cursors <> '' AND running = 0 AND replace(';' || cursors, ';,', '') NOT LIKE '%;_%';
