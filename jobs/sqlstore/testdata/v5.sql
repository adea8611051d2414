-- Written by the second release, and dumped by pg_dump --no-owner --inserts.

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

CREATE FUNCTION public.punctual_draw(counter regclass, n bigint, lowest bigint) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
 DECLARE drawn bigint;
 BEGIN
     BEGIN
         PERFORM pg_advisory_xact_lock(hashtext('punctual_draw'), counter::oid::int);
         drawn := setval(counter, greatest(nextval(counter), lowest) + n - 1);
         RAISE SQLSTATE 'PU001';
     EXCEPTION WHEN SQLSTATE 'PU001' THEN
         RETURN drawn;
     END;
 END $$;

SET default_tablespace = '';

SET default_table_access_method = heap;

CREATE TABLE public.punctual_attempts (
    id bigint NOT NULL,
    run_id bigint NOT NULL,
    number bigint NOT NULL,
    shard bigint NOT NULL,
    started_at bigint,
    ended_at bigint,
    state text NOT NULL,
    node text NOT NULL,
    worker text NOT NULL,
    message text NOT NULL
);

CREATE TABLE public.punctual_inbox (
    id bigint NOT NULL,
    job text NOT NULL COLLATE pg_catalog."C",
    planned_at bigint NOT NULL,
    added_at bigint NOT NULL,
    request_key text NOT NULL,
    params text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');

ALTER TABLE public.punctual_inbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.punctual_inbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE SEQUENCE public.punctual_job_ids
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE TABLE public.punctual_jobs (
    id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    job_group text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL COLLATE pg_catalog."C",
    paused bigint NOT NULL,
    group_paused bigint NOT NULL,
    deleted bigint NOT NULL,
    version bigint NOT NULL,
    created_at bigint,
    updated_at bigint,
    search text NOT NULL COLLATE pg_catalog."C",
    refs text NOT NULL COLLATE pg_catalog."C",
    spec text NOT NULL
);

CREATE TABLE public.punctual_locks (
    name text NOT NULL COLLATE pg_catalog."C",
    token text NOT NULL COLLATE pg_catalog."C",
    expires_at bigint NOT NULL
);

CREATE TABLE public.punctual_nodes (
    id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    queues text NOT NULL,
    started_at bigint NOT NULL,
    seen_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    draining bigint NOT NULL,
    dead bigint NOT NULL
);

CREATE TABLE public.punctual_open_runs (
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    job text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    planned_at bigint NOT NULL,
    started_at bigint,
    attempt bigint NOT NULL,
    shards bigint NOT NULL,
    last_id bigint NOT NULL,
    owner text NOT NULL COLLATE pg_catalog."C",
    due_at bigint,
    attempt_at bigint,
    canceling bigint NOT NULL,
    retries bigint NOT NULL,
    interruptions bigint NOT NULL,
    cause text NOT NULL,
    handler text NOT NULL,
    node text NOT NULL,
    worker text NOT NULL,
    parts text NOT NULL,
    message text NOT NULL,
    params text NOT NULL,
    attempt_id bigint DEFAULT 0 NOT NULL,
    parent_id bigint DEFAULT 0 NOT NULL,
    flow_id bigint DEFAULT 0 NOT NULL,
    rerun_of bigint DEFAULT 0 NOT NULL,
    ready_at bigint,
    root_zone text DEFAULT ''::text NOT NULL,
    backfill bigint DEFAULT 0 NOT NULL,
    request_key text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    resting bigint DEFAULT 0 NOT NULL,
    stuck bigint DEFAULT 0 NOT NULL,
    lane bigint DEFAULT 0 NOT NULL,
    unserved bigint DEFAULT 0 NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');

CREATE SEQUENCE public.punctual_places
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE TABLE public.punctual_records (
    namespace text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    expires_at bigint,
    value bytea
);

CREATE TABLE public.punctual_requests (
    job_id bigint NOT NULL,
    due_at bigint NOT NULL,
    seq bigint NOT NULL,
    planned_at bigint NOT NULL,
    added_at bigint NOT NULL,
    request_key text NOT NULL COLLATE pg_catalog."C",
    params text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');

CREATE TABLE public.punctual_rollups (
    width bigint NOT NULL,
    app text NOT NULL COLLATE pg_catalog."C",
    start_at bigint NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    canceled bigint NOT NULL,
    skipped bigint NOT NULL,
    missed bigint NOT NULL,
    started bigint NOT NULL,
    lateness_sum bigint NOT NULL,
    lateness_max bigint NOT NULL
);

CREATE SEQUENCE public.punctual_run_ids
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE TABLE public.punctual_runs (
    id bigint NOT NULL,
    job_id bigint NOT NULL,
    job text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL COLLATE pg_catalog."C",
    state text NOT NULL COLLATE pg_catalog."C",
    planned_at bigint NOT NULL,
    started_at bigint,
    ended_at bigint NOT NULL,
    attempt bigint NOT NULL,
    shards bigint NOT NULL,
    last_id bigint NOT NULL,
    times bigint NOT NULL,
    cause text NOT NULL,
    handler text NOT NULL,
    node text NOT NULL,
    worker text NOT NULL,
    message text NOT NULL,
    params text NOT NULL,
    place bigint DEFAULT 0 NOT NULL,
    parent_id bigint DEFAULT 0 NOT NULL,
    flow_id bigint DEFAULT 0 NOT NULL,
    rerun_of bigint DEFAULT 0 NOT NULL,
    ready_at bigint,
    root_zone text DEFAULT ''::text NOT NULL,
    request_key text DEFAULT ''::text NOT NULL
);

CREATE TABLE public.punctual_schedules (
    job_id bigint NOT NULL,
    revision bigint NOT NULL,
    queue text NOT NULL COLLATE pg_catalog."C",
    app text NOT NULL COLLATE pg_catalog."C",
    wake_at bigint,
    priority bigint NOT NULL,
    next_at bigint,
    latest bigint,
    running bigint NOT NULL,
    queued bigint NOT NULL,
    queued_at bigint,
    retry_at bigint,
    busy_at bigint,
    replacing bigint NOT NULL,
    failures bigint NOT NULL,
    failed_at bigint,
    cursors text NOT NULL,
    triggers_ended bigint DEFAULT 0 NOT NULL,
    requests bigint DEFAULT 0 NOT NULL,
    request_at bigint,
    request_head bigint DEFAULT 0 NOT NULL,
    request_seq bigint DEFAULT 0 NOT NULL,
    serving bigint DEFAULT 0 NOT NULL,
    resume_at bigint,
    version bigint DEFAULT 0 NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02', autovacuum_vacuum_cost_delay='0', vacuum_truncate='false');

CREATE TABLE public.punctual_schema_versions (
    id integer NOT NULL,
    version_id bigint NOT NULL,
    is_applied boolean NOT NULL,
    tstamp timestamp without time zone DEFAULT now() NOT NULL
);

ALTER TABLE public.punctual_schema_versions ALTER COLUMN id ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME public.punctual_schema_versions_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

INSERT INTO public.punctual_attempts VALUES (1799092899439188, 1799092899439188, 1, 0, 1799020800000000000, 1799020800000000000, 'failed', 'one', '', 'boom');
INSERT INTO public.punctual_attempts VALUES (1799092899450243, 1799092899450243, 1, 0, 1799020801000000000, 1799020801000000000, 'failed', 'one', '', 'boom');

INSERT INTO public.punctual_inbox OVERRIDING SYSTEM VALUE VALUES (1, 'mail', 1799046000000000000, 1799020862000000000, 'moved', '"after" the move, née \ é');
INSERT INTO public.punctual_inbox OVERRIDING SYSTEM VALUE VALUES (2, 'mail', 1799020862000000000, 1799020862000000000, '', 'committed');

INSERT INTO public.punctual_jobs VALUES (31869452, '	alerts', '', '', 0, 0, 0, 1, 1799020800000000000, 1799020800000000000, '', '', '{"handler":"\talerts","concurrency":1000}');
INSERT INTO public.punctual_jobs VALUES (31869453, '	webhook', '', '', 0, 0, 0, 1, 1799020800000000000, 1799020800000000000, '', '', '{"handler":"\twebhook","concurrency":1000}');
INSERT INTO public.punctual_jobs VALUES (31869454, 'mail', '', '', 0, 0, 0, 1, 1799020800000000000, 1799020800000000000, 'mail

ok

', '', '{"handler":"ok","params":"own"}');
INSERT INTO public.punctual_jobs VALUES (31869455, 'flaky', '', '', 0, 0, 0, 1, 1799020800000000000, 1799020800000000000, 'flaky

fail

', '', '{"handler":"fail","attempts":2,"backoff":"3h"}');
INSERT INTO public.punctual_jobs VALUES (31869456, 'hook', '', 'billing', 0, 0, 0, 1, 1799020800000000000, 1799020800000000000, 'hook

hook
billing

', '', '{"handler":"hook","app":"billing"}');
INSERT INTO public.punctual_jobs VALUES (31869457, 'broken', '', '', 0, 0, 0, 1, 1799020800000000000, 1799020800000000000, 'broken

fail

', '', '{"handler":"fail","params":"typo","triggers":[{"at":"2027-01-04T00:00:01Z"}]}');
INSERT INTO public.punctual_jobs VALUES (31869458, 'late', '', '', 0, 0, 0, 1, 1799020800000000000, 1799020800000000000, 'late

fail

', '', '{"handler":"fail"}');
INSERT INTO public.punctual_jobs VALUES (31869459, 'nightly', '', '', 0, 0, 0, 1, 1799020800000000000, 1799020800000000000, 'nightly

ok

', '
child orders

child users
', '{"handler":"ok","triggers":[{"at":"2027-01-04T00:00:01Z"}],"children":["orders","users"]}');
INSERT INTO public.punctual_jobs VALUES (31869460, 'orders', '', '', 0, 0, 0, 1, 1799020800000000000, 1799020800000000000, 'orders

fail

', '
child report
', '{"handler":"fail","attempts":2,"backoff":"3h","children":["report"]}');
INSERT INTO public.punctual_jobs VALUES (31869461, 'users', '', '', 0, 0, 0, 1, 1799020800000000000, 1799020800000000000, 'users

ok

', '
child report
', '{"handler":"ok","children":["report"]}');
INSERT INTO public.punctual_jobs VALUES (31869462, 'report', '', '', 0, 0, 0, 1, 1799020800000000000, 1799020800000000000, 'report

ok

', '', '{"handler":"ok","join":true}');

INSERT INTO public.punctual_open_runs VALUES (1799092899439187, 31869456, 'hook', 'billing', 'running', 1799020800000000000, 1799020800000000000, 1, 0, 0, '', 1799020800000000000, 1799020800000000000, 0, 0, 0, 'request', 'hook', 'one', 'http://127.0.0.1:9999/', '', '', 'first', 0, 0, 0, 0, NULL, '', 0, 'busy', 0, 0, 0, 0);
INSERT INTO public.punctual_open_runs VALUES (1799092899439188, 31869455, 'flaky', '', 'retrying', 1799020800000000000, 1799020800000000000, 1, 0, 0, '', 1799032410585621615, 1799020800000000000, 0, 1, 0, 'request', 'fail', 'one', '', '', 'boom', 'retrying', 0, 0, 0, 0, NULL, '', 0, 'retrying', 1, 0, 0, 0);
INSERT INTO public.punctual_open_runs VALUES (1799092899450243, 31869460, 'orders', '', 'retrying', 1799020801000000000, 1799020801000000000, 1, 0, 0, '', 1799032092469187369, 1799020801000000000, 0, 1, 0, 'parent', 'fail', 'one', '', '', 'boom', '', 0, 1799092899447879, 1799092899447879, 0, 1799020801000000000, 'UTC', 0, '', 0, 0, 0, 0);
INSERT INTO public.punctual_open_runs VALUES (1799092903487773, 31869458, 'late', '', 'queued', 1799020800000000000, NULL, 0, 0, 0, '', 1799020862000000000, NULL, 0, 0, 0, 'rerun', 'fail', '', '', '', '', 'again', 0, 0, 0, 1799092899439189, 1799020862000000000, '', 0, 'again', 0, 0, 0, 0);

INSERT INTO public.punctual_records VALUES ('alert.channels', 'on-call', 1, NULL, '\x7b226e616d65223a226f6e2d63616c6c222c226b696e64223a22776562686f6f6b222c2264656661756c74223a747275652c2275726c223a22687474703a2f2f3132372e302e302e313a312f686f6f6b227d');
INSERT INTO public.punctual_records VALUES ('	notices wanted', 'yes', 2, 1799625600000000000, '\x');
INSERT INTO public.punctual_records VALUES ('	notices', '01799020861000000000 CJBRINHS5GXR3P5MM4JDAAN3MJ', 1, 1799625661000000000, '\x5b7b226576656e74223a2272756e2e6661696c6564222c226174223a22323032372d30312d30345430303a30313a30315a222c226a6f62223a226c617465222c2272756e223a313739393039323930333437363932342c22617474656d7074223a312c2264657461696c223a22626f6f6d227d5d');
INSERT INTO public.punctual_records VALUES ('alert.lock', 'only', 9, NULL, '\x74727565');
INSERT INTO public.punctual_records VALUES ('alert.deliveries', 'on-call', 5, NULL, '\x5b7b2274696d65223a22323032372d30312d30345430303a30313a30325a222c2273756d6d617279223a224a6f62206c617465206661696c6564202872756e20313739393039323839393433393138392c20617474656d70742031293a20626f6f6d222c22616c65727473223a312c2270726f626c656d223a226469616c20746370203132372e302e302e313a313a20636f6e6e6563743a20636f6e6e656374696f6e2072656675736564227d2c7b2274696d65223a22323032372d30312d30345430303a30303a33305a222c2273756d6d617279223a224a6f62206c617465206661696c6564202872756e20313739393039323839393433393138392c20617474656d70742031293a20626f6f6d222c22616c65727473223a312c2270726f626c656d223a226469616c20746370203132372e302e302e313a313a20636f6e6e6563743a20636f6e6e656374696f6e2072656675736564227d2c7b2274696d65223a22323032372d30312d30345430303a30303a31345a222c2273756d6d617279223a224a6f62206c617465206661696c6564202872756e20313739393039323839393433393138392c20617474656d70742031293a20626f6f6d222c22616c65727473223a312c2270726f626c656d223a226469616c20746370203132372e302e302e313a313a20636f6e6e6563743a20636f6e6e656374696f6e2072656675736564227d2c7b2274696d65223a22323032372d30312d30345430303a30303a30365a222c2273756d6d617279223a224a6f62206c617465206661696c6564202872756e20313739393039323839393433393138392c20617474656d70742031293a20626f6f6d222c22616c65727473223a312c2270726f626c656d223a226469616c20746370203132372e302e302e313a313a20636f6e6e6563743a20636f6e6e656374696f6e2072656675736564227d2c7b2274696d65223a22323032372d30312d30345430303a30303a30325a222c2273756d6d617279223a224a6f62206c617465206661696c6564202872756e20313739393039323839393433393138392c20617474656d70742031293a20626f6f6d222c22616c65727473223a312c2270726f626c656d223a226469616c20746370203132372e302e302e313a313a20636f6e6e6563743a20636f6e6e656374696f6e2072656675736564227d5d');
INSERT INTO public.punctual_records VALUES ('alert.outboxes', 'on-call
', 6, 1799625662000000000, '\x7b22656e7472696573223a7b2272756e2e6661696c6564206a6f622062726f6b656e223a7b226576656e74223a2272756e2e6661696c6564222c226174223a22323032372d30312d30345430303a30303a30315a222c226a6f62223a2262726f6b656e222c2272756e223a313739393039323839393434373837382c22617474656d7074223a312c2264657461696c223a22626f6f6d222c22636f756e74223a312c22647565223a22323032372d30312d30345430303a30323a30365a222c227472696573223a357d2c2272756e2e6661696c6564206a6f62206c617465223a7b226576656e74223a2272756e2e6661696c6564222c226174223a22323032372d30312d30345430303a30303a30305a222c226a6f62223a226c617465222c2272756e223a313739393039323839393433393138392c22617474656d7074223a312c2264657461696c223a22626f6f6d222c22636f756e74223a312c22647565223a22323032372d30312d30345430303a30323a30365a222c227472696573223a357d7d2c226e6f744265666f7265223a22323032372d30312d30345430303a30313a30365a227d');

INSERT INTO public.punctual_requests VALUES (31869454, 1799038800000000000, 2, 1799038800000000000, 1799020800000000000, 'waiting', 'waiting');
INSERT INTO public.punctual_requests VALUES (31869454, 1799038800000000000, 3, 1799038800000000000, 1799020800000000000, 'moved', 'before the move');
INSERT INTO public.punctual_requests VALUES (31869454, 1799042400000000000, 4, 1799042400000000000, 1799020800000000000, '', '');
INSERT INTO public.punctual_requests VALUES (31869456, 8835955200000000000, 2, 1799020861000000000, 1799020861000000000, 'busy', 'parked');
INSERT INTO public.punctual_requests VALUES (31869452, 1799020926000000000, 11, 1799020926000000000, 1799020862000000000, 'on-call
', 'on-call
');

INSERT INTO public.punctual_rollups VALUES (60000000000, '', 1799020800000000000, 3, 2, 0, 0, 0, 5, 0, 0);
INSERT INTO public.punctual_rollups VALUES (60000000000, ' ', 1799020800000000000, 3, 2, 0, 0, 0, 5, 0, 0);
INSERT INTO public.punctual_rollups VALUES (60000000000, '', 1799020860000000000, 0, 1, 0, 0, 0, 1, 0, 0);
INSERT INTO public.punctual_rollups VALUES (60000000000, ' ', 1799020860000000000, 0, 1, 0, 0, 0, 1, 0, 0);
INSERT INTO public.punctual_rollups VALUES (3600000000000, '', 1799020800000000000, 3, 3, 0, 0, 0, 6, 0, 0);
INSERT INTO public.punctual_rollups VALUES (3600000000000, ' ', 1799020800000000000, 3, 3, 0, 0, 0, 6, 0, 0);

INSERT INTO public.punctual_runs VALUES (1799092899439189, 31869458, 'late', '', 'failed', 1799020800000000000, 1799020800000000000, 1799020800000000000, 1, 0, 0, 0, 'request', 'fail', 'one', '', 'boom', 'again', 1, 0, 0, 0, NULL, '', 'again');
INSERT INTO public.punctual_runs VALUES (1799092899439190, 31869454, 'mail', '', 'succeeded', 1799020800000000000, 1799020800000000000, 1799020800000000000, 1, 0, 0, 0, 'request', 'ok', 'one', '', '', 'sent', 2, 0, 0, 0, NULL, '', 'sent');
INSERT INTO public.punctual_runs VALUES (1799092899447878, 31869457, 'broken', '', 'failed', 1799020801000000000, 1799020801000000000, 1799020801000000000, 1, 0, 0, 0, 'trigger', 'fail', 'one', '', 'boom', 'typo', 3, 0, 0, 0, NULL, '', '');
INSERT INTO public.punctual_runs VALUES (1799092899447879, 31869459, 'nightly', '', 'succeeded', 1799020801000000000, 1799020801000000000, 1799020801000000000, 1, 0, 0, 0, 'trigger', 'ok', 'one', '', '', '', 4, 0, 0, 0, NULL, '', '');
INSERT INTO public.punctual_runs VALUES (1799092899450244, 31869461, 'users', '', 'succeeded', 1799020801000000000, 1799020801000000000, 1799020801000000000, 1, 0, 0, 0, 'parent', 'ok', 'one', '', '', '', 5, 1799092899447879, 1799092899447879, 0, 1799020801000000000, 'UTC', '');
INSERT INTO public.punctual_runs VALUES (1799092903476924, 31869458, 'late', '', 'failed', 1799020861000000000, 1799020861000000000, 1799020861000000000, 1, 0, 0, 0, 'manual', 'fail', 'one', '', 'boom', '', 6, 0, 0, 0, 1799020861000000000, '', '');

INSERT INTO public.punctual_schedules VALUES (31869453, 3433626477519186849, '	webhook', '', NULL, 0, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, NULL, '', 0, 0, NULL, 0, 0, 0, NULL, 0);
INSERT INTO public.punctual_schedules VALUES (31869462, 8383488277302247263, 'ok', '', NULL, 0, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, NULL, '', 0, 0, NULL, 0, 0, 0, NULL, 0);
INSERT INTO public.punctual_schedules VALUES (31869454, 3023225102701868441, 'ok', '', 1799038800000000000, 0, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, NULL, '', 0, 3, 1799038800000000000, 2, 4, 0, NULL, 3);
INSERT INTO public.punctual_schedules VALUES (31869455, 5161077026125740446, 'fail', '', 1799032410585621615, 0, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, NULL, '', 0, 0, NULL, 0, 1, 0, 1799032410585621615, 3);
INSERT INTO public.punctual_schedules VALUES (31869457, 1221294266944577712, 'fail', '', NULL, 0, NULL, 1799020801000000000, 0, 0, NULL, NULL, 1799020801000000000, 0, 1, 1799020801000000000, ',,,1;', 1, 0, NULL, 0, 0, 0, NULL, 2);
INSERT INTO public.punctual_schedules VALUES (31869459, 6502593904347461658, 'ok', '', NULL, 0, NULL, 1799020801000000000, 0, 0, NULL, NULL, 1799020801000000000, 0, 0, NULL, ',,,1;', 1, 0, NULL, 0, 0, 0, NULL, 2);
INSERT INTO public.punctual_schedules VALUES (31869460, 4043261764350346883, 'fail', '', 1799032092469187369, 0, NULL, NULL, 1, 0, NULL, 1799032092469187369, 1799020801000000000, 0, 0, NULL, '', 0, 0, NULL, 0, 0, 0, NULL, 3);
INSERT INTO public.punctual_schedules VALUES (31869461, 4119232281191876998, 'ok', '', NULL, 0, NULL, NULL, 0, 0, NULL, NULL, 1799020801000000000, 0, 0, NULL, '', 0, 0, NULL, 0, 0, 0, NULL, 3);
INSERT INTO public.punctual_schedules VALUES (31869456, 1664702399737207441, ' remote', 'billing', NULL, 0, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, NULL, '', 0, 1, 8835955200000000000, 2, 2, 1, NULL, 3);
INSERT INTO public.punctual_schedules VALUES (31869452, 5410250339448311365, '	alerts', '', 1799020926000000000, 0, NULL, NULL, 0, 0, NULL, NULL, NULL, 0, 0, NULL, '', 0, 1, 1799020926000000000, 11, 11, 0, NULL, 16);
INSERT INTO public.punctual_schedules VALUES (31869458, 805799933820745673, 'fail', '', 1799020862000000000, 0, NULL, NULL, 0, 1, 1799020862000000000, NULL, 1799020861000000000, 0, 2, 1799020861000000000, '', 0, 0, NULL, 0, 1, 0, NULL, 7);

INSERT INTO public.punctual_schema_versions VALUES (1, 0, true, '2027-01-04 20:01:38.380836');
INSERT INTO public.punctual_schema_versions VALUES (2, 1, true, '2027-01-04 20:01:38.380836');
INSERT INTO public.punctual_schema_versions VALUES (3, 2, true, '2027-01-04 20:01:38.380836');
INSERT INTO public.punctual_schema_versions VALUES (4, 3, true, '2027-01-04 20:01:38.380836');
INSERT INTO public.punctual_schema_versions VALUES (5, 4, true, '2027-01-04 20:01:38.380836');
INSERT INTO public.punctual_schema_versions VALUES (6, 5, true, '2027-01-04 20:01:38.380836');

SELECT pg_catalog.setval('public.punctual_inbox_id_seq', 2, true);

SELECT pg_catalog.setval('public.punctual_job_ids', 31869462, true);

SELECT pg_catalog.setval('public.punctual_places', 6, true);

SELECT pg_catalog.setval('public.punctual_run_ids', 1799092903487780, true);

SELECT pg_catalog.setval('public.punctual_schema_versions_id_seq', 6, true);

ALTER TABLE ONLY public.punctual_attempts
    ADD CONSTRAINT punctual_attempts_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.punctual_inbox
    ADD CONSTRAINT punctual_inbox_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.punctual_jobs
    ADD CONSTRAINT punctual_jobs_name_key UNIQUE (name);

ALTER TABLE ONLY public.punctual_jobs
    ADD CONSTRAINT punctual_jobs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.punctual_locks
    ADD CONSTRAINT punctual_locks_pkey PRIMARY KEY (name);

ALTER TABLE ONLY public.punctual_nodes
    ADD CONSTRAINT punctual_nodes_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.punctual_open_runs
    ADD CONSTRAINT punctual_open_runs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.punctual_records
    ADD CONSTRAINT punctual_records_pkey PRIMARY KEY (namespace, name);

ALTER TABLE ONLY public.punctual_requests
    ADD CONSTRAINT punctual_requests_pkey PRIMARY KEY (job_id, due_at, seq);

ALTER TABLE ONLY public.punctual_rollups
    ADD CONSTRAINT punctual_rollups_pkey PRIMARY KEY (width, app, start_at);

ALTER TABLE ONLY public.punctual_runs
    ADD CONSTRAINT punctual_runs_pkey PRIMARY KEY (id);

ALTER TABLE ONLY public.punctual_schedules
    ADD CONSTRAINT punctual_schedules_pkey PRIMARY KEY (job_id, version);

ALTER TABLE ONLY public.punctual_schema_versions
    ADD CONSTRAINT punctual_schema_versions_pkey PRIMARY KEY (id);

CREATE INDEX punctual_attempts_run ON public.punctual_attempts USING btree (run_id);

CREATE INDEX punctual_inbox_job ON public.punctual_inbox USING btree (job, id);

CREATE INDEX punctual_jobs_app ON public.punctual_jobs USING btree (app, name, deleted, paused, group_paused);

CREATE INDEX punctual_jobs_group ON public.punctual_jobs USING btree (job_group, name);

CREATE INDEX punctual_jobs_parents ON public.punctual_jobs USING btree (name) WHERE (substr(refs, 2, 6) = 'child '::text);

CREATE INDEX punctual_jobs_refs ON public.punctual_jobs USING btree (name) WHERE (refs <> ''::text);

CREATE INDEX punctual_locks_expiry ON public.punctual_locks USING btree (expires_at);

CREATE INDEX punctual_open_runs_canceling ON public.punctual_open_runs USING btree (id) WHERE (canceling = 1);

CREATE INDEX punctual_open_runs_flow ON public.punctual_open_runs USING btree (flow_id) WHERE (flow_id <> 0);

CREATE INDEX punctual_open_runs_job ON public.punctual_open_runs USING btree (job_id, state, resting, due_at, id);

CREATE INDEX punctual_open_runs_key ON public.punctual_open_runs USING btree (job_id, request_key) WHERE (request_key <> ''::text);

CREATE INDEX punctual_open_runs_stuck ON public.punctual_open_runs USING btree (id) WHERE (stuck = 1);

CREATE INDEX punctual_open_runs_unserved ON public.punctual_open_runs USING btree (app) WHERE (unserved = 1);

CREATE INDEX punctual_records_expiry ON public.punctual_records USING btree (expires_at) WHERE (expires_at IS NOT NULL);

CREATE UNIQUE INDEX punctual_requests_key ON public.punctual_requests USING btree (job_id, request_key) WHERE (request_key <> ''::text);

CREATE INDEX punctual_rollups_start ON public.punctual_rollups USING btree (width, start_at);

CREATE INDEX punctual_runs_app ON public.punctual_runs USING btree (app, state, planned_at, id) WHERE (app <> ''::text);

CREATE INDEX punctual_runs_flow ON public.punctual_runs USING btree (flow_id) WHERE (flow_id <> 0);

CREATE INDEX punctual_runs_job ON public.punctual_runs USING btree (job, state, planned_at, id);

CREATE INDEX punctual_runs_state ON public.punctual_runs USING btree (state, planned_at, id);

CREATE INDEX punctual_schedules_failed ON public.punctual_schedules USING btree (failed_at, app) WHERE (failed_at IS NOT NULL);

CREATE INDEX punctual_schedules_next ON public.punctual_schedules USING btree (next_at, app) WHERE (next_at IS NOT NULL);

CREATE INDEX punctual_schedules_requests ON public.punctual_schedules USING btree (request_at) WHERE (request_at IS NOT NULL);

CREATE INDEX punctual_schedules_wake ON public.punctual_schedules USING btree (queue, wake_at, priority DESC, job_id) WHERE (wake_at IS NOT NULL);

