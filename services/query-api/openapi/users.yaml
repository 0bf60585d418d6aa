paths:
  /users:
    get:
      operationId: listUsers
      tags: [Workflows]
      summary: List users
      description: Sums up the chosen runs for each `user_id`. A window selects runs by `started_at`.
      parameters:
        - $ref: "#/components/parameters/filter"
        - name: sort
          in: query
          description: The latest or highest come first. `failures` goes by `failed_runs`.
          schema: { type: string, enum: [time, runs, failures, errors, cost, tokens], default: time }
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/listLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of users.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema:
                type: object
                required: [users, next_cursor, up_to_date]
                properties:
                  users: { type: array, items: { $ref: "#/components/schemas/User" } }
                  next_cursor: { $ref: "#/components/schemas/Cursor" }
                  up_to_date: { $ref: "#/components/schemas/UpToDate" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  schemas:
    User:
      type: object
      required: [user_id, tenant_id, runs, failed_runs, error_count, total_tokens, cost_usd, first_seen, last_seen, scores]
      properties:
        user_id: { type: string }
        tenant_id: { type: string }
        runs: { type: integer }
        failed_runs: { type: integer }
        error_count: { type: integer, description: "Failures, those that a run recovered from too." }
        total_tokens: { type: integer }
        cost_usd: { type: [number, "null"], description: Of the calls that have a price. }
        first_seen: { type: string, format: date-time }
        last_seen: { type: string, format: date-time }
        scores: { $ref: "#/components/schemas/ScoreSums", description: "Of the latest 200 of these runs, and of their conversations." }
