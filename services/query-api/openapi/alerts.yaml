paths:
  /alerts:
    post:
      operationId: createAlert
      tags: [Alerts]
      security: &editors [{ apiKey: [] }, { apiKeyHeader: [] }, { adminToken: [] }, { signIn: [] }]
      summary: Add a rule
      parameters:
        - $ref: "#/components/parameters/editedTenant"
      requestBody: &rule
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/AlertRule" }
            example: { name: Production is failing, query: { measures: [failure_rate], filters: { environment: production } }, above: 0.05, for: 10m }
      responses:
        "201": { $ref: "#/components/responses/Alert" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/NeedsBothScopes" }
        "409":
          description: The tenant has 1,000 rules already.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      operationId: listAlerts
      tags: [Alerts]
      summary: List the rules, and how each stands
      responses:
        "200":
          description: All of them, newest first.
          content:
            application/json:
              schema:
                type: object
                required: [alerts]
                properties:
                  alerts: { type: array, items: { $ref: "#/components/schemas/Alert" } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /alerts/preview:
    post:
      operationId: previewAlert
      tags: [Alerts]
      summary: See when a rule would have fired in the last week
      description: It stores nothing, so a key with the `read` scope may call it. Imported history counts here.
      requestBody: *rule
      responses:
        "200":
          description: The week, played through.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema:
                type: object
                required: [description, since, until, step_seconds, fired, notices, points]
                properties:
                  description: { type: string }
                  since: { type: string, format: date-time }
                  until: { type: string, format: date-time }
                  step_seconds:
                    type: integer
                    description: The time between the checks. It is about a fifth of the window, an hour if the week has too many runs for that, and 0 for a rule of failures.
                  fired: { $ref: "#/components/schemas/Count" }
                  notices: { type: array, items: { $ref: "#/components/schemas/Notice" }, description: "The latest 100, newest first." }
                  points:
                    type: array
                    description: For each hour since the first run, the check that came nearest to firing.
                    items:
                      type: object
                      required: [time, value, threshold]
                      properties:
                        time: { type: string, format: date-time }
                        value: { type: [number, "null"] }
                        threshold: { type: [number, "null"] }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /alerts/{id}:
    get:
      operationId: getAlert
      tags: [Alerts]
      summary: Read a rule
      parameters:
        - &id { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/Alert" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoAlert" }
        "503": { $ref: "#/components/responses/Unavailable" }
    put:
      operationId: replaceAlert
      tags: [Alerts]
      security: *editors
      summary: Replace a rule
      description: One that is firing goes on until the new one clears. Disabling it ends that without a call.
      parameters:
        - $ref: "#/components/parameters/editedTenant"
        - *id
      requestBody: *rule
      responses: &changed
        "200": { $ref: "#/components/responses/Alert" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/NeedsBothScopes" }
        "404": { $ref: "#/components/responses/NoAlert" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }
    patch:
      operationId: updateAlert
      tags: [Alerts]
      security: *editors
      summary: Change some fields of a rule
      description: Those that are left out stay, and null removes one. A new limit takes the place of the old.
      parameters:
        - $ref: "#/components/parameters/editedTenant"
        - *id
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/AlertRule" }
            example: { enabled: false }
      responses: *changed
    delete:
      operationId: deleteAlert
      tags: [Alerts]
      security: *editors
      summary: Delete a rule
      parameters:
        - $ref: "#/components/parameters/editedTenant"
        - *id
      responses:
        "204": { description: "It is gone, with its history." }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/NeedsBothScopes" }
        "404": { $ref: "#/components/responses/NoAlert" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /alerts/{id}/history:
    get:
      operationId: alertHistory
      tags: [Alerts]
      summary: Read what a rule has told
      parameters:
        - *id
      responses:
        "200":
          description: The latest 100 notices of the last 30 days, newest first.
          content:
            application/json:
              schema:
                type: object
                required: [alert_id, notices]
                properties:
                  alert_id: { type: string }
                  notices: { type: array, items: { $ref: "#/components/schemas/Notice" } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoAlert" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /alerts/{id}/test:
    post:
      operationId: testAlert
      tags: [Alerts]
      security: *editors
      summary: Send a test to the webhooks that a rule would call
      parameters:
        - $ref: "#/components/parameters/editedTenant"
        - *id
      responses:
        "202": { $ref: "#/components/responses/TestQueued" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/NeedsBothScopes" }
        "404": { $ref: "#/components/responses/NoAlert" }
        "409":
          description: The rule would call no enabled webhook.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  responses:
    Alert:
      description: The rule, and how it stands.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Alert" }
    NoAlert:
      description: No rule in view has this id.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }

  schemas:
    AlertRule:
      type: object
      description: It has `query` and one of the four limits, or else `failures`.
      additionalProperties: false
      properties:
        name: &name { type: [string, "null"], description: One line of up to 200 characters. }
        query: &query
          description: Only `of`, one of `measures`, `filters` and `only`. A run counts when it ends, and not by its start.
          oneOf: [{ $ref: "#/components/schemas/Query" }, { type: "null" }]
        window: &window
          type: [string, "null"]
          default: 10m
          description: How far back each check looks. Whole minutes up to an hour, or whole hours up to a day.
        above: &limit { type: [number, "null"], description: In the measure's unit. A rate goes from 0 to 1. }
        below: *limit
        above_usual: &multiple { type: [number, "null"], description: A multiple of the median for this time of day over the last week. }
        below_usual: *multiple
        for: &for { type: [string, "null"], description: "How long the limit must stay crossed, such as `5m`. By default the rule fires at once." }
        min_count: &count { type: [integer, "null"], minimum: 0, description: "How many runs, steps or scores the window must have." }
        failures: &failures
          type: [object, "null"]
          description: Fires for each group of failures that is new or has come back, in a run that the filters choose.
          additionalProperties: false
          properties:
            kind: { type: [string, "null"], default: error, description: "`error`, `loop` or `block`." }
            filters:
              oneOf: [{ $ref: "#/components/schemas/Filter" }, { type: "null" }]
        webhook_ids: &webhooks
          type: [array, "null"]
          items: { type: string }
          description: The webhooks to call. Without any, they are all that ask for `alert.fired` or `alert.cleared`.
        enabled: { type: [boolean, "null"], default: true }
    Alert:
      type: object
      required: [id, tenant_id, enabled, description, state, state_since, created_at, updated_at]
      properties:
        id: { type: string }
        tenant_id: { type: string }
        name: *name
        query: *query
        window: *window
        above: *limit
        below: *limit
        above_usual: *multiple
        below_usual: *multiple
        for: *for
        min_count: *count
        failures: *failures
        webhook_ids: *webhooks
        enabled: { type: boolean }
        description: { type: string, description: The rule in words. }
        state:
          enum: [ok, pending, firing, disabled]
          description: "`pending` is past the limit, but not yet for long enough. A rule of failures stays `ok`."
        state_since: { type: string, format: date-time }
        checked_at: { type: string, format: date-time, description: The end of the window that was last judged. }
        value: { type: number, description: What that window had. }
        reading: { type: string, description: "The value in words, with its unit." }
        threshold: { type: number, description: "The limit, in the measure's unit." }
        problem: { type: string, description: Why the rule cannot be judged at present. }
        created_at: { type: string, format: date-time }
        updated_at: { type: string, format: date-time }
    Notice:
      type: object
      required: [type, time, message]
      properties:
        type: { enum: [alert.fired, alert.cleared, test] }
        alert_id: { type: string }
        name: { type: string }
        time: { type: string, format: date-time }
        message: { type: string }
        value: { type: number }
        threshold: { type: number }
        failure_id: { type: string, description: The group that is new or has come back. }
        more: { type: integer, description: How many groups were found along with this one and get no call of their own. }
