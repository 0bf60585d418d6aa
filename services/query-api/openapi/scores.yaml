paths:
  /scores:
    post:
      operationId: sendScore
      tags: [Scores]
      summary: Score a run, a step or a conversation
      description: |
        The run may come later, or have come long ago. A key needs the `write` scope, and must not require signatures.
        A score counts against its project's rate, and not against its quota.
      security: &senders [{ apiKey: [] }, { apiKeyHeader: [] }, { adminToken: [] }, { signIn: [] }]
      parameters: &sending [{ $ref: "#/components/parameters/editedTenant" }, { $ref: "#/components/parameters/import" }]
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/NewScore" }
      responses:
        "202":
          description: The score is durable.
          content:
            application/json:
              schema:
                type: object
                required: [accepted, id]
                properties:
                  accepted: { const: true }
                  id: { type: string }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/MayNotScore" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/UnknownEncoding" }
        "429": { $ref: "#/components/responses/ScoresTooFast" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      operationId: listScores
      tags: [Scores]
      summary: List scores
      description: The newest come first. A filter chooses runs, and so their scores and those of their conversations. A window selects by the score's `time`.
      parameters:
        - { name: name, in: query, description: The name of the score., schema: { type: string } }
        - { name: trace_id, in: query, description: Only the scores of this run and its steps., schema: { type: string } }
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/listLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema:
                type: object
                required: [scores, next_cursor]
                properties:
                  scores: { type: array, items: { $ref: "#/components/schemas/Score" } }
                  next_cursor: { $ref: "#/components/schemas/Cursor" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /scores/batch:
    post:
      operationId: sendScores
      tags: [Scores]
      summary: Send many scores
      description: A JSON array or one score a line, up to 10,000 and 32 MiB. Each is judged by itself.
      security: *senders
      parameters: *sending
      requestBody:
        content:
          application/json:
            schema: { type: array, maxItems: 10000, items: { $ref: "#/components/schemas/NewScore" } }
          application/x-ndjson:
            schema: { type: string }
      responses:
        "202":
          description: Every score is durable.
          content: &receipt
            application/json:
              schema:
                type: object
                required: [accepted, rejected, results]
                properties:
                  accepted: { $ref: "#/components/schemas/Count" }
                  rejected: { $ref: "#/components/schemas/Count" }
                  results:
                    type: array
                    description: One for each score, in order.
                    items:
                      type: object
                      required: [status, accepted]
                      properties:
                        status: { enum: [202, 400, 429] }
                        accepted: { type: boolean }
                        id: { type: string }
                        error: { type: string }
                        message: { type: string }
        "207":
          description: Some scores were refused. The others are durable.
          content: *receipt
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/MayNotScore" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/UnknownEncoding" }
        "429": { $ref: "#/components/responses/ScoresTooFast" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  responses:
    MayNotScore:
      description: The key cannot write or requires signatures, the person is a viewer, or the request comes from another site.
      content:
        application/json:
          schema:
            anyOf:
              - $ref: "#/components/schemas/Error"
              - $ref: "#/components/responses/ReadOnlyKey/content/application~1json/schema"
    ScoresTooFast:
      description: The key or its project is over its rate.
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/json:
          schema:
            anyOf:
              - $ref: "#/components/schemas/Error"
              - $ref: "#/components/responses/RateLimited/content/application~1json/schema"

  schemas:
    NewScore:
      type: object
      description: It has either `trace_id` or `conversation_id`. Lengths are in bytes.
      required: [name, value]
      properties:
        id: { type: [string, "null"], maxLength: 1024, description: "A score replaces the tenant's earlier one with this id, so it is safe to send again. The default is a new one." }
        trace_id: { type: [string, "null"], maxLength: 1024 }
        step_id: { type: [string, "null"], maxLength: 1024, description: "A step of that run: a span's id, or that of the step's first event." }
        conversation_id: { type: [string, "null"], maxLength: 1024 }
        name: { type: string, minLength: 1, maxLength: 256, pattern: '^[^<>=\x00-\x1f\x7f-\x9f]*$' }
        value:
          description: A number, a boolean, which counts as 1 or 0, or a category.
          anyOf:
            - { type: number, minimum: -1.0e+100, maximum: 1.0e+100 }
            - { type: boolean }
            - { type: string, minLength: 1, maxLength: 256, pattern: '^[^\x00-\x1f\x7f-\x9f]*$' }
        category: { type: [string, "null"], maxLength: 256, description: "It may go with a number, as `pass` with 0.9." }
        comment: { type: [string, "null"], maxLength: 16384 }
        time: { type: [string, "null"], format: date-time, description: When the score was given. The default is its arrival. }
      examples:
        - { trace_id: 4bf92f3577b34da6a3ce929d0e0e4736, name: thumbs, value: 0, comment: Booked the wrong day. }
    Score:
      type: object
      required: [id, tenant_id, trace_id, step_id, conversation_id, name, value, category, comment, time, author, author_kind]
      properties:
        id: { type: string }
        tenant_id: { type: string }
        trace_id: { type: [string, "null"] }
        step_id: { type: [string, "null"] }
        conversation_id: { type: [string, "null"], description: Set if the score is of a whole conversation. }
        name: { type: string }
        value: { type: [number, boolean, string] }
        category: { type: [string, "null"], description: One that came with a number. }
        comment: { type: [string, "null"] }
        time: { $ref: "#/components/schemas/ServerTime" }
        author: { type: string, description: "A person's e-mail address, or a key's label." }
        author_kind: { enum: [person, api_key, admin_token, owner] }
    ScoreSums:
      type: array
      description: Scores summed up by name, for the first 50 names.
      items:
        type: object
        required: [name, count, value]
        properties:
          name: { type: string }
          count: { $ref: "#/components/schemas/Count" }
          value: { type: [number, "null"], description: "The mean, with true as 1 and false as 0. It is null if all are categories." }
          categories: { type: object, additionalProperties: { type: integer }, description: How many have each of the 20 commonest. }
