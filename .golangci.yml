version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocritic
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - noctx
    - nolintlint
    - reassign
    - revive
    - rowserrcheck
    - sqlclosecheck
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
      # Kubernetes' constants are open sets.
      ignore-types: ^k8s\.io/
    govet:
      enable: [nilness, unusedwrite]
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable:
        # Equal inputs must give exactly equal floats here, and tests say so.
        - float-compare
        - require-error
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [noctx, unparam]
      # Examples end on log.Fatal, as in the standard library.
      - path: _test\.go
        text: exitAfterDefer

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/podfit/podfit]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
