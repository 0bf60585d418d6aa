paths:
  /failures:
    get:
      operationId: listFailures
      tags: [Analytics]
      summary: List what keeps going wrong
      description: |
        A group is the failures of one agent's step whose errors differ only in numbers, ids, dates, paths or quoted values.
        Those that have a failure in the window, which is widened to whole hours, in a run that passes the filter are listed.
        `GET /workflows?failure={id}` has a group's runs.
      parameters:
        - name: kind
          in: query
          schema: { $ref: "#/components/schemas/FailureKind", default: error }
        - name: state
          in: query
          description: "`open` includes those that have `returned`."
          schema: { enum: [open, returned, resolved, ignored, all], default: open }
        - { name: began_in, in: query, description: Only the groups whose first failure was in this release., schema: { type: string } }
        - name: sort
          in: query
          description: The highest or latest come first.
          schema: { enum: [count, users, last_seen, first_seen], default: count }
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - { name: limit, in: query, description: More than 100 counts as 100., schema: { type: integer, minimum: 1, maximum: 1000, default: 20 } }
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of groups, each with up to 3 examples.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema:
                type: object
                required: [failures, next_cursor, states, up_to_date]
                properties:
                  failures: { type: array, items: { $ref: "#/components/schemas/FailureGroup" } }
                  next_cursor: { $ref: "#/components/schemas/Cursor" }
                  states:
                    type: object
                    description: How many groups each value of `state` would list.
                    required: [open, returned, resolved, ignored, all]
                    additionalProperties: { $ref: "#/components/schemas/Count" }
                  up_to_date: { type: boolean, description: False while some runs are still to be read again. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /failures/{id}:
    get:
      operationId: getFailure
      tags: [Analytics]
      summary: Read a group of failures
      description: It has up to 10 examples, with their errors as they were sent.
      parameters:
        - &id { name: id, in: path, required: true, schema: { type: string } }
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
      responses:
        "200": { $ref: "#/components/responses/FailureGroup" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoFailureGroup" }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }
    patch:
      operationId: markFailure
      tags: [Analytics]
      security: [{ apiKey: [] }, { apiKeyHeader: [] }, { adminToken: [] }, { signIn: [] }]
      summary: Resolve, ignore or reopen a group
      description: A resolved group has `returned` once it has a new failure that is dated later. An ignored one stays so. The reply has no examples.
      parameters:
        - $ref: "#/components/parameters/editedTenant"
        - *id
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [state]
              additionalProperties: false
              properties:
                state: { enum: [resolved, ignored, open] }
      responses:
        "200": { $ref: "#/components/responses/FailureGroup" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/NeedsBothScopes" }
        "404": { $ref: "#/components/responses/NoFailureGroup" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  responses:
    FailureGroup:
      description: The group.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/FailureGroup" }
    NoFailureGroup:
      description: No stored run has a failure of this group.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }

  schemas:
    FailureKind:
      enum: [error, loop, block]
      description: A `loop` is three or more calls by an agent to one tool with the same arguments, and a `block` is a policy's.
    FailureGroup:
      type: object
      description: Its times, `began_in` and `state` are of all that is stored. The other figures are of the window and the filter.
      required: [id, tenant_id, kind, agent, step, type, message, count, runs, users, recovered, failed_runs, trend, releases, examples, first_seen, last_seen, state]
      properties:
        id: { type: string }
        tenant_id: { type: string }
        kind: { $ref: "#/components/schemas/FailureKind" }
        agent: { type: string }
        step: { type: string, description: "The tool, model or other step, or the action that was blocked. It may be empty." }
        type: { type: string, description: "The exception's class, or the policy that blocked. It may be empty." }
        message: { type: string, description: "The error with `<*>` for each part that varies. It may be empty, and is for a loop." }
        count: { $ref: "#/components/schemas/Count" }
        runs: { $ref: "#/components/schemas/Count" }
        users: { $ref: "#/components/schemas/Count" }
        recovered: { $ref: "#/components/schemas/Count", description: "Those of `count` that real work succeeded after." }
        failed_runs: { $ref: "#/components/schemas/Count", description: The runs that failed by it. }
        covered: { $ref: "#/components/schemas/ReportWindow", description: The time that the figures really cover. }
        trend:
          type: object
          description: Counts over equal steps of time, the same for all groups of a list.
          required: [start, step_seconds, counts]
          properties:
            start: { type: string }
            step_seconds: { type: integer }
            counts: { type: array, maxItems: 32, items: { $ref: "#/components/schemas/Count" } }
        releases:
          type: array
          description: The five with the most.
          items:
            type: object
            required: [release, count]
            properties:
              release: { type: string }
              count: { $ref: "#/components/schemas/Count" }
        examples:
          type: array
          description: Its newest runs.
          items:
            type: object
            required: [trace_id, started_at, status]
            properties:
              trace_id: { type: string }
              started_at: { type: string }
              status: { $ref: "#/components/schemas/Status" }
              input: { type: string }
              user_id: { type: string }
              release: { type: string }
              event_id: { type: string, description: "Where it began. Like `error`, it is left out in a list, and for a run of over 500 events." }
              error: { type: string }
        first_seen: { type: string, description: "UTC, to the second." }
        last_seen: { type: string }
        began_in: { type: string, description: "The release of the first failure, if it had one." }
        state: { enum: [open, returned, resolved, ignored] }
        marked_at: { type: string, format: date-time, description: When it was resolved or ignored. }
        marked_by: { type: string }
        returned_at: { type: string, description: The first failure since it was resolved. }
        returned_in: { type: string, description: "The release of that, if it had one." }
