-- Tables with the columns that an import reads, in the shapes of xxl-job 2.2 and of 2.3 to 3.4.
CREATE DATABASE old CHARACTER SET utf8mb4;
CREATE DATABASE recent CHARACTER SET utf8mb4;
CREATE DATABASE unrelated;

USE old;
CREATE TABLE xxl_job_group (id INT PRIMARY KEY, app_name VARCHAR(64), title VARCHAR(12), address_type TINYINT, address_list VARCHAR(512));
CREATE TABLE xxl_job_info (
  id INT PRIMARY KEY, job_group INT, job_cron VARCHAR(128), job_desc VARCHAR(255), add_time DATETIME, update_time DATETIME,
  author VARCHAR(64), alarm_email VARCHAR(255), executor_route_strategy VARCHAR(50), executor_handler VARCHAR(255),
  executor_param VARCHAR(512), executor_block_strategy VARCHAR(50), executor_timeout INT DEFAULT 0,
  executor_fail_retry_count INT DEFAULT 0, glue_type VARCHAR(50) DEFAULT 'BEAN', glue_source MEDIUMTEXT,
  child_jobid VARCHAR(255), trigger_status TINYINT DEFAULT 0
);
INSERT INTO xxl_job_group VALUES (1, 'legacy', 'Legacy', 0, 'http://127.0.0.1:1/');
INSERT INTO xxl_job_info (id, job_group, job_cron, job_desc, executor_route_strategy, executor_handler, executor_block_strategy)
VALUES (1, 1, '0 0 0 * * ? *', 'tidy', 'ROUND', 'tidy', 'COVER_EARLY');

USE recent;
CREATE TABLE xxl_job_group LIKE old.xxl_job_group;
CREATE TABLE xxl_job_info LIKE old.xxl_job_info;
ALTER TABLE xxl_job_group ADD update_time DATETIME;
ALTER TABLE xxl_job_info DROP job_cron, MODIFY executor_param TEXT,
  ADD schedule_type VARCHAR(50) DEFAULT 'NONE' AFTER alarm_email,
  ADD schedule_conf VARCHAR(128) AFTER schedule_type,
  ADD misfire_strategy VARCHAR(50) DEFAULT 'DO_NOTHING' AFTER schedule_conf;
INSERT INTO xxl_job_group VALUES (1, 'ops', '运维', 0, NULL, NOW()), (2, 'search', 'Search', 1, 'http://127.0.0.1:1/, http://127.0.0.1:2/', NULL);
INSERT INTO xxl_job_info (id, job_group, job_desc, author, alarm_email, schedule_type, schedule_conf, misfire_strategy,
  executor_route_strategy, executor_handler, executor_param, executor_block_strategy, executor_timeout, executor_fail_retry_count,
  glue_type, child_jobid, trigger_status) VALUES
  (1, 1, '对账 📒', 'payments', 'a@example.com, b@example.com', 'FIX_RATE', '1', 'DO_NOTHING', 'FIRST', 'echo', 'one\ntwo', 'SERIAL_EXECUTION', 60, 2, 'BEAN', '2,4', 1),
  (2, 1, 'report', NULL, NULL, 'CRON', '0 0 9 ? * 2', 'DO_NOTHING', 'FIRST', 'echo', '007', 'SERIAL_EXECUTION', 0, 0, 'BEAN', NULL, 0),
  (3, 2, 'report', '', '', 'CRON', '0 0 9 ? * 2', 'FIRE_ONCE_NOW', 'SHARDING_BROADCAST', 'index', NULL, 'DISCARD_LATER', 0, 0, 'BEAN', '', 0),
  (4, 1, 'script', '', '', 'NONE', NULL, 'DO_NOTHING', 'FIRST', '', '', 'SERIAL_EXECUTION', 0, 0, 'GLUE_SHELL', '', 0);

CREATE USER reader@'127.0.0.1' IDENTIFIED BY 'a/secret';
GRANT SELECT ON *.* TO reader@'127.0.0.1';
