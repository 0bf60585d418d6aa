version: "2"

run:
  build-tags: [s3, spectral, deploy, install, clients, docker, schemathesis, overload, upgrade]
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
      # Tests are exempt: they set up and inspect the real parts.
      rules:
        pkg:
          files: ["${config-path}/pkg/**", "!$test"]
          deny: &above-pkg
            - pkg: github.com/aep-pipeline/aep-pipeline/services
              desc: only cmd/aep imports a service; shared code belongs in pkg
            - pkg: github.com/aep-pipeline/aep-pipeline/cmd
              desc: nothing imports the command line
        ingest-api:
          files: ["${config-path}/services/ingest-api/**", "!$test"]
          list-mode: lax
          allow: [github.com/aep-pipeline/aep-pipeline/services/ingest-api]
          deny: *above-pkg
        consumer:
          files: ["${config-path}/services/consumer/**", "!$test"]
          list-mode: lax
          allow: [github.com/aep-pipeline/aep-pipeline/services/consumer]
          deny: *above-pkg
        query-api:
          files: ["${config-path}/services/query-api/**", "!$test"]
          list-mode: lax
          allow: [github.com/aep-pipeline/aep-pipeline/services/query-api]
          deny: *above-pkg
        relay:
          files: ["${config-path}/services/relay/**", "!$test"]
          list-mode: lax
          allow: [github.com/aep-pipeline/aep-pipeline/services/relay]
          deny: *above-pkg
        public:
          files:
            - "${config-path}/pkg/aep/**"
            - "${config-path}/pkg/agentpair/**"
            - "${config-path}/pkg/workload/**"
            - "!$test"
          list-mode: lax
          allow:
            - github.com/aep-pipeline/aep-pipeline/pkg/aep
            - github.com/aep-pipeline/aep-pipeline/pkg/agentpair
            - github.com/aep-pipeline/aep-pipeline/pkg/workload
          deny:
            - pkg: github.com/aep-pipeline/aep-pipeline/
              desc: public packages depend on no part of the server
        meaning:
          files:
            - "${config-path}/pkg/run/**"
            - "${config-path}/pkg/otlp/**"
            - "${config-path}/pkg/eventjson/**"
            - "!$test"
          list-mode: lax
          allow: [github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record]
          deny:
            - pkg: github.com/aep-pipeline/aep-pipeline/pkg/store
              desc: &no-io what events mean is worked out without a database, a log or a server
            - pkg: github.com/aep-pipeline/aep-pipeline/pkg/redis
              desc: *no-io
            - pkg: github.com/aep-pipeline/aep-pipeline/pkg/eventlog
              desc: *no-io
        meaning-http:
          files:
            - "${config-path}/pkg/run/**"
            - "${config-path}/pkg/otlp/**"
            - "${config-path}/pkg/eventjson/**"
            # It uses only DetectContentType.
            - "!${config-path}/pkg/otlp/files.go"
            - "!$test"
          deny:
            - pkg: net/http
              desc: *no-io
        gin:
          files:
            - "$all"
            - "!$test"
            - "!${config-path}/test/**"
            - "!${config-path}/pkg/httpapi/**"
            - "!${config-path}/pkg/auth/guard/**"
            - "!${config-path}/services/**"
          deny:
            - pkg: github.com/gin-gonic/gin
              desc: HTTP is served by the services, through pkg/httpapi
        httpapi:
          files:
            - "$all"
            - "!$test"
            - "!${config-path}/test/**"
            - "!${config-path}/pkg/httpapi/**"
            - "!${config-path}/pkg/auth/guard/**"
            - "!${config-path}/services/**"
            - "!${config-path}/cmd/aep/server/**"
          deny:
            - pkg: github.com/aep-pipeline/aep-pipeline/pkg/httpapi
              desc: HTTP is served by the services, which cmd/aep/server wires to their ports
        postgres:
          files:
            - "$all"
            - "!$test"
            - "!${config-path}/test/**"
            - "!${config-path}/pkg/store/**"
            - "!${config-path}/pkg/embedded/**"
            - "!${config-path}/services/relay/internal/mailstore/**"
          deny:
            - pkg: github.com/jackc/pgx
              desc: SQL lives with the store, and the relay's in its mailstore
        # The store's layers, from below: formats, what reads the tables, writer, and the work in the background.
        store-formats:
          files:
            - "${config-path}/pkg/store/block/**"
            - "${config-path}/pkg/store/varint/**"
            - "!$test"
          list-mode: lax
          allow: [github.com/aep-pipeline/aep-pipeline/pkg/store/varint]
          deny:
            - pkg: github.com/aep-pipeline/aep-pipeline/pkg/store/
              desc: &formats a format is only bytes, and knows no table
            - pkg: github.com/jackc/pgx
              desc: *formats
        store-readers:
          files:
            - "${config-path}/pkg/store/**"
            - "${config-path}/services/ingest-api/**"
            - "${config-path}/services/query-api/**"
            - "!${config-path}/pkg/store/writer/**"
            - "!${config-path}/pkg/store/upkeep/**"
            - "!${config-path}/pkg/store/removal/**"
            - "!${config-path}/pkg/store/storetest/**"
            - "!$test"
          deny:
            - pkg: github.com/aep-pipeline/aep-pipeline/pkg/store/writer
              desc: &readers events, summaries, reports and outbox lie below what changes events, and the APIs change none
            - pkg: github.com/aep-pipeline/aep-pipeline/pkg/store/upkeep
              desc: *readers
            - pkg: github.com/aep-pipeline/aep-pipeline/pkg/store/removal
              desc: *readers
        store-writer:
          files: ["${config-path}/pkg/store/writer/**", "!$test"]
          deny:
            - pkg: github.com/aep-pipeline/aep-pipeline/pkg/store/upkeep
              desc: &writer work in the background goes through writer, which knows nothing of it
            - pkg: github.com/aep-pipeline/aep-pipeline/pkg/store/removal
              desc: *writer
        release1:
          files:
            - "$all"
            - "!$test"
            - "!${config-path}/pkg/store/events/**"
            - "!${config-path}/pkg/store/upkeep/**"
            - "!${config-path}/pkg/retention/**"
            - "!${config-path}/services/consumer/**"
          deny:
            - pkg: github.com/aep-pipeline/aep-pipeline/pkg/store/release1
              desc: the first release's rows are read through events, like any block
        s3:
          files: ["$all", "!$test", "!${config-path}/pkg/s3/**"]
          deny:
            - pkg: github.com/minio/minio-go
              desc: calls to an object store live in pkg/s3
        s3-alone:
          files: ["${config-path}/pkg/s3/**", "!$test"]
          deny:
            - pkg: github.com/aep-pipeline/aep-pipeline/
              desc: pkg/s3 knows nothing of what its objects hold
        kafka:
          files:
            - "$all"
            - "!$test"
            - "!${config-path}/test/**"
            - "!${config-path}/pkg/eventlog/*.go"
            - "!${config-path}/pkg/embedded/**"
          deny:
            - pkg: github.com/twmb/franz-go
              desc: Kafka calls live in pkg/eventlog
        redis:
          files:
            - "$all"
            - "!$test"
            - "!${config-path}/test/**"
            - "!${config-path}/pkg/redis/**"
            - "!${config-path}/pkg/embedded/**"
            - "!${config-path}/services/relay/challenge.go"
          deny:
            - pkg: github.com/redis/go-redis
              desc: each Redis key lives with its owner, under pkg/redis unless only the relay has it
        # A group of routes that has folders of its own needs a rule, as reports has.
        route-groups:
          files:
            - "${config-path}/services/query-api/*/**"
            - "!${config-path}/services/query-api/reports/**"
            - "!$test"
          list-mode: lax
          allow: [github.com/aep-pipeline/aep-pipeline/services/query-api/internal]
          deny: &route-groups
            - pkg: github.com/aep-pipeline/aep-pipeline/services/query-api
              desc: groups of routes do not import each other; what they share belongs in internal/api
        reports:
          files: ["${config-path}/services/query-api/reports/**", "!$test"]
          list-mode: lax
          allow:
            - github.com/aep-pipeline/aep-pipeline/services/query-api/internal
            - github.com/aep-pipeline/aep-pipeline/services/query-api/reports
          deny: *route-groups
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
