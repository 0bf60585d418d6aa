paths:
  /events:
    post:
      operationId: sendEvent
      parameters: [{ $ref: "#/components/parameters/import" }]
      tags: [Events]
      summary: Send one event
      description: |
        The body may have any content type and a byte order mark, and may be compressed with gzip, zstd,
        deflate or br. Sending an event again is always safe.
      security: [{ apiKey: [] }, { apiKeyHeader: [] }]
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Event" }
      responses:
        "200":
          description: The tenant has an event with this `id` already, or one with this session, type and `idempotency_key`.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Receipt" }
        "202":
          description: The event is new.
          headers:
            X-RateLimit-Limit: { $ref: "#/components/headers/RateLimitLimit" }
            X-RateLimit-Remaining: { $ref: "#/components/headers/RateLimitRemaining" }
            X-RateLimit-Reset: { $ref: "#/components/headers/RateLimitReset" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Receipt" }
        "400": { $ref: "#/components/responses/Invalid" }
        "401":
          description: The key is missing, unknown or revoked, or it requires a signature that the event fails.
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/schemas/Error"
                  - $ref: "#/components/schemas/SignatureRefusal"
        "403": { $ref: "#/components/responses/ReadOnlyKey" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/UnknownEncoding" }
        "429":
          description: The key has used up its requests for this minute, or its project has no room for the event.
          headers:
            Retry-After: { $ref: "#/components/headers/RetryAfter" }
          content:
            application/json:
              schema:
                anyOf:
                  - $ref: "#/components/responses/RateLimited/content/application~1json/schema"
                  - type: object
                    required: [accepted, error, project]
                    properties:
                      accepted: { const: false }
                      error: { enum: [Event quota exceeded for this project, Event rate exceeded for this project] }
                      <<: &excess
                        project: { type: string, description: The project whose limit was met. }
                        quota: { type: integer }
                        usage: { type: integer }
                        limit: { type: integer, description: Events a second. }
                        retryAfter: { type: integer, description: Seconds. }
        "503": { $ref: "#/components/responses/Unavailable" }

  /v1/events/batch:
    post:
      operationId: sendBatch
      parameters: [{ $ref: "#/components/parameters/import" }]
      tags: [Events]
      summary: Send many events
      description: |
        A JSON array or one event a line, up to 10,000 events and 32 MiB once decompressed. Each event is judged
        by itself, and the batch counts as one request against the rate limit. After a 503, send the whole batch again.
      security: [{ apiKey: [] }, { apiKeyHeader: [] }]
      requestBody:
        description: An empty body has no events.
        content:
          application/json:
            schema:
              type: array
              maxItems: 10000
              items: { $ref: "#/components/schemas/Event" }
          application/x-ndjson:
            schema: { type: string }
      responses:
        "202":
          description: Every event was new or a duplicate.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/BatchReceipt" }
        "207":
          description: Some events were refused. The others are durable.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/BatchReceipt" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/ReadOnlyKey" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/UnknownEncoding" }
        "429": { $ref: "#/components/responses/RateLimited" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  headers:
    RateLimitLimit:
      description: Requests a minute for this key. A key with no limit gets none of these headers.
      schema: { type: integer }
    RateLimitRemaining:
      description: Requests that the key may make now. It gets its limit back evenly over a minute.
      schema: { type: integer }
    RateLimitReset:
      description: When the key has its whole limit again if it makes no more requests, in Unix seconds.
      schema: { type: integer }

  responses:
    Invalid:
      description: The event is not valid, and `errors` has all its problems; or the body cannot be read.
      content:
        application/json:
          schema:
            anyOf:
              - type: object
                required: [accepted, errors]
                properties:
                  accepted: { const: false }
                  errors: { type: array, minItems: 1, items: { type: string } }
              - $ref: "#/components/schemas/Error"
    ReadOnlyKey:
      description: The key lacks the `write` scope.
      content:
        application/json:
          schema:
            type: object
            required: [error, granted]
            properties:
              error: { type: string }
              granted: { $ref: "#/components/schemas/Scopes" }
    TooLarge:
      description: An event is over 1 MiB, or a batch over 32 MiB or 10,000 events.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
    UnknownEncoding:
      description: The `Content-Encoding` is not gzip, zstd, deflate or br.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
    RateLimited:
      description: The key has used up its requests for this minute.
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/json:
          schema:
            type: object
            required: [error, limit, retryAfter]
            properties:
              error: { const: Rate limit exceeded }
              limit: { type: integer }
              retryAfter: { type: integer, description: Seconds. }

  schemas:
    Event:
      type: object
      description: |
        An event is stored and returned as sent, unknown fields included; only the whitespace between tokens goes.
        It may nest 128 levels deep. `null` in an optional field means absent.
      required: [specversion, id, time, source, type, session_id, trace_id, payload]
      additionalProperties: true
      properties:
        specversion: { const: "0.2.0" }
        id: { $ref: "#/components/schemas/Id" }
        time: { $ref: "#/components/schemas/EventTime" }
        source: { $ref: "#/components/schemas/Id" }
        type: { $ref: "#/components/schemas/EventType" }
        session_id: { $ref: "#/components/schemas/Id" }
        trace_id: { $ref: "#/components/schemas/Id" }
        payload:
          type: object
          description: Any object. If its `$schema` names a schema that the server has, it must match that.
        parent_session_id: { type: [string, "null"], maxLength: 1024, description: The session that started this one. }
        causation_id: { type: [string, "null"], maxLength: 1024, description: The `id` of the event that caused this one. }
        idempotency_key:
          type: [string, "null"]
          maxLength: 1024
          description: If not empty, a later event with the same key, session and type is a duplicate.
        agent_role: { $ref: "#/components/schemas/RoleOrNull" }
        subject: { type: [string, "null"] }
        schema: { type: [string, "null"] }
        content_type: { type: [string, "null"] }
        tenant: { type: [string, "null"], description: Only stored. The API key decides the tenant. }
        labels: { type: [object, "null"], additionalProperties: { type: string } }
        extensions: { type: [object, "null"] }
        signature:
          type: [object, "null"]
          description: 'Required if the key has an HMAC secret: `{"alg":"hmac-sha256","value":"<base64>","canon":"v2"}`.'
      examples:
        - specversion: "0.2.0"
          id: evt_1
          time: "2026-06-05T12:00:00Z"
          source: agent://planner
          type: task.created
          session_id: ses_1
          trace_id: trc_1
          payload: { goal: Plan a trip }
    Id:
      type: string
      minLength: 1
      maxLength: 1024
      description: Any text of up to 1,024 bytes, without NUL.
    EventTime:
      type: string
      description: A date and time with a zone, in the sender's own spelling.
      examples: ["2026-06-05T12:00:00Z"]
    EventType:
      type: string
      enum:
        - task.created
        - task.updated
        - task.completed
        - task.failed
        - tool.called
        - tool.result
        - memory.read
        - memory.write
        - handoff.started
        - handoff.completed
        - policy.blocked
        - error.raised
    Role:
      type: string
      enum: [orchestrator, subagent, standalone]
    RoleOrNull:
      anyOf:
        - $ref: "#/components/schemas/Role"
        - type: "null"
    Receipt:
      type: object
      required: [accepted, duplicate, id]
      properties:
        accepted: { const: true }
        duplicate: { type: boolean }
        id: { type: string, description: The id of the event that is kept. }
    SignatureRefusal:
      type: object
      required: [accepted, error, detail]
      properties:
        accepted: { const: false }
        error: { const: Signature verification failed }
        detail: { type: string }
    BatchReceipt:
      type: object
      description: The three counts add up to the number of items.
      required: [accepted, duplicates, rejected, results]
      properties:
        accepted: { $ref: "#/components/schemas/Count" }
        duplicates: { $ref: "#/components/schemas/Count" }
        rejected: { $ref: "#/components/schemas/Count" }
        results:
          type: array
          description: For each item, in order, the status and body that `POST /events` would have given.
          items:
            type: object
            required: [status]
            properties:
              status: { type: integer, enum: [202, 200, 400, 401, 413, 429] }
              accepted: { type: boolean }
              duplicate: { type: boolean }
              id: { type: string, description: Also on a refusal if it could be read. }
              errors: { type: array, items: { type: string } }
              error: { type: string }
              detail: { type: string }
              message: { type: string }
              <<: *excess
