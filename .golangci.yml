version: "2"
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, nolintlint, rowserrcheck, unconvert, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
