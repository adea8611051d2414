jobs:
  - name: tidy
    group: xxl-job-stopped
    description: 'Job 1 of xxl-job: tidy'
    handler: tidy
    triggers:
      - cron: 0 0 0 * * ? *
        dialect: quartz
        zone: UTC+08:00
    missed: skip
    overlap: allow
    atMostOnce: true
    app: legacy
    routing: round
    block: cover
    paused: true
