-- Each write of a schedule gives it the next version. While a long transaction
-- keeps PostgreSQL from removing old rows, a lookup can then go straight to the
-- newest, and a write need not check the others for a duplicate.
ALTER TABLE punctual_schedules ADD COLUMN version BIGINT NOT NULL DEFAULT 0;
{postgres} ALTER TABLE punctual_schedules DROP CONSTRAINT punctual_schedules_pkey, ADD PRIMARY KEY (job_id, version);
