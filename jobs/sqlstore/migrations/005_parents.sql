-- Finds a job's parents without reading the jobs that only name a calendar.
{postgres} CREATE INDEX punctual_jobs_parents ON punctual_jobs (name) WHERE substr(refs, 2, 6) = 'child ';
{sqlite} CREATE INDEX punctual_jobs_parents ON punctual_jobs (name, deleted, refs) WHERE substr(refs, 2, 6) = 'child ';
