version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, rowserrcheck, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      # Examples leave out the checks that would hide their point.
      - path: _test\.go
        linters: [errcheck]
        source: '^\s*(defer )?(s|e|h|replica)\.(Add|Schedule|Reschedule|Shutdown)\w*\('
  settings:
    depguard:
      # Imports point down the list in doc.go.
      rules:
        center:
          files: ["**/jobs/center/**", "!$test"]
          deny:
            - pkg: github.com/punctual/punctual/jobs/console
        alert:
          files: ["**/jobs/alert/**", "!$test"]
          deny:
            - pkg: github.com/punctual/punctual/jobs/console
            - pkg: github.com/punctual/punctual/jobs/center
        jobs-internal:
          files: ["${base-path}/jobs/internal/{book,catalog,claim,flows,ledger,lines,node,rate,requests,settle,storage,trigger}/*.go", "!$test"]
          deny:
            - pkg: github.com/punctual/punctual/jobs$
            - pkg: github.com/punctual/punctual/jobs/sqlstore
        xxl:
          files: ["**/jobs/xxl/**", "!$test"]
          deny:
            - pkg: github.com/punctual/punctual/jobs/console
            - pkg: github.com/punctual/punctual/jobs/center
            - pkg: github.com/punctual/punctual/jobs/sqlstore
            - pkg: github.com/punctual/punctual/jobs$
        sqlstore:
          files: ["**/jobs/sqlstore/**", "!$test"]
          deny:
            - pkg: github.com/punctual/punctual/jobs/console
            - pkg: github.com/punctual/punctual/jobs/center
            - pkg: github.com/punctual/punctual/jobs/xxl
        jobs:
          files: ["${base-path}/jobs/*.go", "!$test"]
          deny:
            - pkg: github.com/punctual/punctual/jobs/console
            - pkg: github.com/punctual/punctual/jobs/center
            - pkg: github.com/punctual/punctual/jobs/xxl
            - pkg: github.com/punctual/punctual/jobs/sqlstore
        add-ons:
          files: ["**/metrics/**", "**/reload/**", "**/taskpage/**", "!$test"]
          deny:
            - pkg: github.com/punctual/punctual/jobs
        facade:
          files: ["**/facade/**", "!$test"]
          deny:
            - pkg: github.com/punctual/punctual/jobs
            - pkg: github.com/punctual/punctual/metrics
            - pkg: github.com/punctual/punctual/reload
        executor:
          files: ["**/executor/**", "!$test"]
          deny:
            - pkg: github.com/punctual/punctual/jobs
            - pkg: github.com/punctual/punctual/metrics
            - pkg: github.com/punctual/punctual/reload
            - pkg: github.com/punctual/punctual/facade
        errorhandling:
          files: ["**/errorhandling/**", "**/internal/engine/**", "!$test"]
          deny:
            - pkg: github.com/punctual/punctual/jobs
            - pkg: github.com/punctual/punctual/metrics
            - pkg: github.com/punctual/punctual/reload
            - pkg: github.com/punctual/punctual/facade
            - pkg: github.com/punctual/punctual/executor
        timeutil:
          files: ["**/timeutil/**", "!$test"]
          deny:
            - pkg: github.com/punctual/punctual/jobs
            - pkg: github.com/punctual/punctual/metrics
            - pkg: github.com/punctual/punctual/reload
            - pkg: github.com/punctual/punctual/facade
            - pkg: github.com/punctual/punctual/executor
            - pkg: github.com/punctual/punctual/errorhandling
