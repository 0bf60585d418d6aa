# The head of the document, and what its topics share. Each file in this directory
# may add `paths` and `components`; a name may be defined only once.
# The server takes only the query parameters that an operation lists. Each operation with the
# `security` below also gets `tenant` and `consistency`, and each that takes only listed parameters a 400; see queries.go.
openapi: 3.1.0
info:
  title: AEP Pipeline
  version: "1"
  description: |
    A server for the Agent Event Protocol 0.2.0.

    Routes under Events, Sessions, Workflows, Scores, Alerts, Webhooks, Analytics and Activity answer both as listed and under `/v1`:
    `/sessions` and `/v1/sessions` are one route, and so are `/v1/events/batch` and `/events/batch`.

    Every error is JSON that names its cause. Replies may gain fields.

    Of a repeated query parameter, the last value counts, and an empty choice is no choice. One that a route does not list is a
    400, unless its name starts with `_`. The routes that take events or spans, and those under Langfuse, Dashboard and Operations, take any query.
servers:
  # Relative to this document, so that it holds behind a proxy's path prefix.
  - url: .
tags:
  - name: Events
    description: Send events. Any 2xx means that the event is durable.
  - name: OpenTelemetry
    description: Send spans. OTLP over gRPC has a port of its own, `OTLP_GRPC_PORT`.
  - name: Langfuse
    description: What Langfuse's SDKs call to trace and to score. Any other route under `/api/public` is refused with a message that says so.
  - name: Sessions
    description: The events of one agent run.
  - name: Workflows
    description: The sessions that share a trace.
  - name: Scores
    description: What people and evaluators think of runs.
  - name: Analytics
    description: Reports over many workflows.
  - name: Activity
    description: The live stream, counts and refused events.
  - name: Alerts
    description: Rules that call webhooks when a figure crosses a limit, or a group of failures is new.
  - name: Webhooks
    description: Signed calls to your server when something happens.
  - name: Dashboard
    description: The web page, and signing in to it.
  - name: Admin
    description: Keys, projects, members and dead letters. A person sees only the tenants that they are an admin of.
  - name: Operations
    description: Probes and metrics, which every process serves, and this document.
security:
  - apiKey: []
  - apiKeyHeader: []
  - dashboardToken: []
  - dashboardTokenQuery: []
  - signIn: []

components:
  securitySchemes:
    apiKey:
      type: http
      scheme: bearer
      description: An API key. It decides the tenant, and its scopes decide whether it may `read` or `write`.
    apiKeyHeader:
      type: apiKey
      in: header
      name: X-API-Key
      description: An API key, for clients that cannot set `Authorization`.
    dashboardToken:
      type: http
      scheme: bearer
      description: "`DASHBOARD_TOKEN`. It reads all tenants."
    dashboardTokenQuery:
      type: apiKey
      in: query
      name: token
      description: "`DASHBOARD_TOKEN`, for clients that cannot set headers. An API key is not taken here."
    adminToken:
      type: http
      scheme: bearer
      description: "`ADMIN_TOKEN`."
    metricsToken:
      type: http
      scheme: bearer
      description: "`METRICS_TOKEN`."

  parameters:
    import:
      name: X-AEP-Import
      in: header
      description: |
        `true` marks the events as history, which calls no webhook. The request waits while the store is behind, and gets 503
        after 4 s of that. The reply to an OTLP request counts the duplicates in `X-AEP-Duplicates`.
      schema: { type: string, examples: ["true"] }
    tenant:
      name: tenant
      in: query
      description: The one tenant to read, for a caller who sees all. It has no effect with an API key. For a person, it is the first of theirs unless given.
      schema: { type: string }
    consistency:
      name: consistency
      in: query
      description: A read waits, at most 2 s, until its tenant's acknowledged events are stored. `eventual` skips the wait.
      schema: { type: string, enum: [strong, eventual], default: strong }
    id:
      name: id
      in: query
      description: Replaces the id in the path. It is for `.` and `..`, which URL libraries remove from paths.
      schema: { type: string }
    cursor:
      name: cursor
      in: query
      description: The `next_cursor` of the page before.
      schema: { type: string }
    listLimit:
      name: limit
      in: query
      description: Items a page. More than 500 counts as 500.
      schema: { type: integer, minimum: 1, maximum: 1000, default: 50 }
    role:
      name: role
      in: query
      schema: { $ref: "#/components/schemas/Role" }
    since:
      name: since
      in: query
      description: The start of a window, inclusive. A date, or a date and time; UTC unless it has a zone.
      schema: { type: string, examples: ["2026-06-05"] }
    until:
      name: until
      in: query
      description: The end of a window, exclusive.
      schema: { type: string, examples: ["2026-06-06T12:00:00Z"] }

  headers:
    LagEvents:
      description: Set if the wait for acknowledged events ran out. About how many events are still to be stored.
      schema: { type: integer }
    RetryAfter:
      description: Seconds to wait before trying again.
      schema: { type: integer }

  responses:
    BadRequest:
      description: A parameter or the body is wrong.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
    Unauthorized:
      description: The credential is missing, wrong, revoked or not meant for this route.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
    Ambiguous:
      description: Several tenants hold this id. Choose one with `tenant`.
      content:
        application/json:
          schema:
            type: object
            required: [error, message, tenants]
            properties:
              error: { type: string }
              message: { type: string }
              tenants: { type: array, items: { type: string } }
    Unavailable:
      description: The server is overloaded, something it needs is down, or the route's token is not configured.
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }

  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error: { type: string }
        message: { type: string, description: The cause. }
        hint: { type: string, description: What to do about it. }
        reason: { type: string, enum: [missing, unknown, revoked, no_read_scope], description: Why a read's credential was refused. }
        known_parameters: { type: array, items: { type: string }, description: "What the route takes, if the query had an unknown name." }
    TenantName:
      type: string
      minLength: 1
      maxLength: 256
      pattern: '^[^\x00-\x1f\x7f-\x9f]*$'
      description: At most 256 bytes, with no control characters.
    Cursor:
      type: [string, "null"]
      description: Pass it as `cursor` to get the next page. It is null on the last page.
    ServerTime:
      type: string
      format: date-time
      pattern: '^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z$'
      description: UTC, with milliseconds.
      examples: ["2026-06-05T12:00:00.000Z"]
    Count:
      type: integer
      minimum: 0
