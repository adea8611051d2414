# Edit this file while the example runs.
message: hello
schedule: "@every 2s" # or a cron expression, such as "*/5 * * * * *"
