# app search: a job file cannot hold its fixed addresses; set them in the console, or PUT {"addresses":["http://127.0.0.1:1/","http://127.0.0.1:2/"]} to /api/v1/apps/search
# job 1 (对账 📒): it no longer starts job 4, which is left out
# job 2 (report): it is stopped but runs as a child, so it is to be resumed, and its schedule, CRON "0 0 9 ? * 2", is left out
# job 4 (script): left out: it is GLUE_SHELL code, which a center never sends; move its glue_source into a handler, or into a file for "punctual worker"
jobs:
  - name: "对账 \U0001F4D2"
    group: xxl-job
    description: "Job 1 of xxl-job: 对账 \U0001F4D2"
    handler: echo
    params: |-
      one
      two
    triggers:
      - every: 1s
    missed: skip
    overlap: allow
    timeout: 1m
    attempts: 3
    backoff: 10s
    children:
      - report-2
    owner: payments
    channels:
      - a@example.com
      - b@example.com
    app: ops
    routing: first
    block: serial
    paused: true
  - name: report-2
    group: xxl-job
    description: 'Job 2 of xxl-job: report'
    handler: echo
    params: "007"
    overlap: allow
    atMostOnce: true
    app: ops
    routing: first
    block: serial
    paused: true
  - name: report-3
    group: xxl-job-stopped
    description: 'Job 3 of xxl-job: report'
    handler: index
    triggers:
      - cron: 0 0 9 ? * 2
        dialect: quartz
        zone: UTC+08:00
    missed: latest
    overlap: allow
    atMostOnce: true
    app: search
    routing: broadcast
    block: discard
    paused: true
