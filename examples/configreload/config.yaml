# Edit this file while the example runs: change, add or delete a task.
tasks:
  greet:
    schedule: "@every 2s"
    message: hello
  chime:
    schedule: "*/5 * * * * *"
    message: ding
  report:
    schedule: "-" # switched off
    message: all is well
