version: "2"

run:
  build-tags: [s3, deploy, install, clients, docker, schemathesis, overload, upgrade]
  allow-parallel-runners: true

linters:
  # errcheck, govet, ineffassign, staticcheck and unused.
  default: standard
  enable:
    - bidichk
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exptostd
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - makezero
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - reassign
    - revive
    - sloglint
    - testifylint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        pkg:
          files: ["${config-path}/pkg/**", "!$test"]
          deny: &services
            - pkg: github.com/aep-pipeline/aep-pipeline/services
              desc: only cmd/aep imports a service; shared code belongs in pkg
        ingest-api:
          files: ["${config-path}/services/ingest-api/**", "!$test"]
          list-mode: lax
          allow: [github.com/aep-pipeline/aep-pipeline/services/ingest-api]
          deny: *services
        consumer:
          files: ["${config-path}/services/consumer/**", "!$test"]
          list-mode: lax
          allow: [github.com/aep-pipeline/aep-pipeline/services/consumer]
          deny: *services
        query-api:
          files: ["${config-path}/services/query-api/**", "!$test"]
          list-mode: lax
          allow: [github.com/aep-pipeline/aep-pipeline/services/query-api]
          deny: *services
        relay:
          files: ["${config-path}/services/relay/**", "!$test"]
          deny: *services
        public:
          files: ["${config-path}/pkg/aep/**", "!$test"]
          deny:
            - pkg: github.com/aep-pipeline/aep-pipeline/
              desc: pkg/aep is public and depends on no part of the server
    errcheck:
      exclude-functions:
        - (github.com/jackc/pgx/v5.Tx).Rollback
    gocritic:
      disabled-checks:
        - appendAssign
        - ifElseChain
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable:
        # Events must come back byte for byte, not merely as equal JSON.
        - encoded-compare
        # assert.True keeps values of a megabyte out of a failure's message.
        - compares
        - contains
        # Counts decoded from JSON are floats, and exact.
        - float-compare
        # A test may go on after an unexpected error.
        - require-error
  exclusions:
    presets: [std-error-handling]
    rules:
      # staticcheck does not know this option of JSON v2.
      - linters: [staticcheck]
        text: "SA5008: .*`embed` tag option"

formatters:
  enable: [gofmt, goimports]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
