paths:
  /stream:
    get:
      operationId: stream
      tags: [Activity]
      summary: Follow events live
      description: |
        Server-sent events, with a `: heartbeat` comment every 15 s. Nothing is replayed. This page cannot show
        a reply that never ends; use `curl -N`.

        | Frame | Data | When |
        |---|---|---|
        | `connected` | `{"ok":true}` | First. Every event stored after it is sent. |
        | `event.received` | The event; a caller without a key gets `tenant_id` as its last member. | Once it is stored. |
        | `rejection.received` | `{type, reason, total, tenant_id}` | An event was refused. |
        | `stream.gap` | `{reason}` | Frames may have been missed: fetch again what you show. |
        | `ingest.lag` | `{seconds, events}` | Every 5 s, with `lag=true`. |
      parameters:
        - { name: session_id, in: query, schema: { type: string } }
        - { name: trace_id, in: query, schema: { type: string } }
        - name: type
          in: query
          description: Event types, separated by commas.
          schema: { type: string }
        - name: preview
          in: query
          description: Send previews, as an outline does, in place of whole events.
          schema: { type: boolean, default: false }
        - name: lag
          in: query
          description: Also send `ingest.lag` frames.
          schema: { type: boolean, default: false }
        - name: Last-Event-ID
          in: header
          description: Marks a reconnect, so `stream.gap` follows `connected`.
          schema: { type: string }
      responses:
        "200":
          description: The stream.
          content:
            text/event-stream:
              schema: { type: string }
              # OpenAPI 3.1 has no way to describe the data of each frame.
              x-frames:
                connected:
                  type: object
                  required: [ok]
                  properties:
                    ok: { const: true }
                event.received: { $ref: "#/components/schemas/Event" }
                rejection.received:
                  type: object
                  required: [type, reason, total, tenant_id]
                  properties:
                    type: { const: rejection.received }
                    reason: { $ref: "#/components/schemas/RejectionReason" }
                    total: { $ref: "#/components/schemas/Count" }
                    tenant_id: { type: string }
                ingest.lag:
                  type: object
                  required: [seconds]
                  properties:
                    seconds:
                      type: [number, "null"]
                      description: How long the oldest event that is not yet stored has waited, in any tenant. Null if unknown.
                    events: { type: integer, description: How many are waiting. Not given to an API key. }
                stream.gap:
                  type: object
                  required: [reason]
                  properties:
                    reason: { type: string, enum: [reconnect, slow_client, missed_batch, feed_down, feed_restored] }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "429":
          description: The tenant or the pod has too many open streams.
          headers:
            Retry-After: { $ref: "#/components/headers/RetryAfter" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /metrics:
    get:
      operationId: getMetrics
      tags: [Activity]
      summary: Count events, sessions and workflows
      description: A window selects events by `time` and sessions by their start. It does not apply to the counts made at ingest.
      parameters:
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
      responses:
        "200":
          description: The counts of the tenants in view.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Metrics" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /rejections:
    get:
      operationId: listRejections
      tags: [Activity]
      summary: List refused events
      description: The last 1,000 of each tenant are kept, newest first.
      parameters:
        - name: limit
          in: query
          description: More than 1,000 counts as 1,000, and what is no positive number as 100.
          schema: { type: [integer, string], default: 100 }
      responses:
        "200":
          description: The rejections.
          content:
            application/json:
              schema:
                type: object
                required: [rejections, total]
                properties:
                  rejections: { type: array, items: { $ref: "#/components/schemas/Rejection" } }
                  total: { type: integer, description: How many are kept. }
                  partial: { $ref: "#/components/schemas/Partial" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  schemas:
    Partial:
      const: true
      description: Something is missing. Redis, which holds what ingest counts and refuses, is down;
        or a large tenant's first `max_tree_depth` is not worked out yet.
    Metrics:
      type: object
      required:
        [received, accepted, rejected, duplicates, byType, session_count, workflow_count, subagent_session_count, max_tree_depth, signatures]
      properties:
        received: { type: integer, description: Events that passed the key and the rate limit. Best effort. }
        accepted: { type: integer, description: Events that are stored. Exact. }
        rejected: { type: integer, description: Best effort. }
        duplicates: { type: integer, description: Best effort. }
        byType:
          type: object
          description: Stored events of each type that has any.
          additionalProperties: { type: integer, minimum: 1 }
        session_count: { $ref: "#/components/schemas/Count" }
        workflow_count: { $ref: "#/components/schemas/Count" }
        subagent_session_count: { type: integer, description: Sessions that name a parent. }
        max_tree_depth: { type: integer, description: It is 1 for a lone session and 0 with a window. }
        windowed:
          type: object
          description: Present if a window was given.
          required: [since, until]
          properties:
            since: { type: [string, "null"] }
            until: { type: [string, "null"] }
        signatures:
          type: object
          description: A signature is marked if it has a `canon`.
          required: [verifications, rejections]
          properties:
            verifications:
              type: array
              items:
                type: object
                required: [form, marked, count]
                properties:
                  form: { const: v2 }
                  marked: { type: boolean }
                  count: { $ref: "#/components/schemas/Count" }
            rejections:
              type: array
              items:
                type: object
                required: [marked, count]
                properties:
                  marked: { type: boolean }
                  count: { $ref: "#/components/schemas/Count" }
        partial: { $ref: "#/components/schemas/Partial" }
    RejectionReason:
      type: string
      description: "`over_limit` is an OTLP request that its project's quota or rate had no room for."
      enum: [schema_invalid, signature_invalid, too_large, over_limit]
    Rejection:
      type: object
      description: An event, or a body that was refused whole. What could not be read from it is null.
      required: [id, ts, event_id, event_type, session_id, tenant_id, reason, detail, errors]
      properties:
        id: { type: string, format: uuid }
        ts: { $ref: "#/components/schemas/ServerTime" }
        event_id: { type: [string, "null"] }
        event_type: { type: [string, "null"] }
        session_id: { type: [string, "null"] }
        tenant_id: { type: string }
        reason: { $ref: "#/components/schemas/RejectionReason" }
        detail: { type: [string, "null"] }
        errors: { type: [array, "null"], items: { type: string } }
