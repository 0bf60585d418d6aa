paths:
  /conversations:
    get:
      operationId: listConversations
      tags: [Workflows]
      summary: List conversations
      description: Those that have a chosen run, by the latest of those. Each row sums up its runs, chosen or not.
      parameters:
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/listLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of conversations.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema:
                type: object
                required: [conversations, next_cursor, up_to_date]
                properties:
                  conversations: { type: array, items: { $ref: "#/components/schemas/Conversation" } }
                  next_cursor: { $ref: "#/components/schemas/Cursor" }
                  up_to_date: { $ref: "#/components/schemas/UpToDate" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /conversations/{conversationId}:
    get:
      operationId: getConversation
      tags: [Workflows]
      summary: Get a conversation's transcript
      description: A turn for each run, by their start. Each message comes once, however often it was sent to a model.
      parameters:
        - { name: conversationId, in: path, required: true, schema: { $ref: "#/components/schemas/Id" } }
        - { name: limit, in: query, description: "Turns in a page, of which it holds at most 200.", schema: { type: integer, minimum: 1, maximum: 1000, default: 50 } }
        - { name: skip, in: query, description: "Turns to leave out, unless there is a cursor.", schema: { type: integer, minimum: 0, format: int64 } }
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: The conversation, with a page of its turns.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Transcript" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404":
          description: The caller sees no run with this conversation id.
          content:
            application/json:
              schema:
                type: object
                required: [error, conversation_id]
                properties:
                  error: { const: Conversation not found }
                  conversation_id: { type: string }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /workflows/{traceId}/diff:
    get:
      operationId: getWorkflowDiff
      tags: [Workflows]
      summary: Compare two runs
      description: Without `with`, the other is the most similar run that went well, among those that the filter and the window choose.
      parameters:
        - $ref: "#/components/parameters/traceId"
        - { name: with, in: query, description: "The trace id of the other run, in the same tenant.", schema: { type: string } }
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: The two runs, and their steps side by side.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Diff" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404":
          description: The caller does not see one of the traces, or no run like this one went well.
          content:
            application/json:
              schema:
                type: object
                required: [error, trace_id]
                properties:
                  error: { type: string }
                  message: { type: string }
                  trace_id: { type: string }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /regression-set:
    get:
      operationId: getRegressionSet
      tags: [Workflows]
      summary: Download the chosen runs as test cases
      description: In the order of `/workflows`. If it fails midway, the connection is broken.
      parameters:
        - $ref: "#/components/parameters/filter"
        - { name: sort, in: query, schema: { type: string, enum: [time, duration, cost, tokens, errors], default: time } }
        - { name: limit, in: query, description: The default is all., schema: { type: integer, minimum: 1 } }
        - { name: active_since, in: query, description: As for `/workflows`., schema: { type: string } }
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
      responses:
        "200":
          description: The regression set.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
            Content-Disposition: { required: true, schema: { type: string } }
          content:
            application/x-ndjson:
              schema:
                type: string
                description: |
                  A run a line: `trace_id`, `tenant_id`, `started_at`, `status`, `history` (the messages before the input), `input`, `output`,
                  `tool_calls` (each with `name`, `arguments`, `result` and any `error`), `failure` and `scores`.
                  Where it has them, also `conversation_id`, `name`, `release` and `truncated`.
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  schemas:
    Conversation:
      type: object
      required: &conversationRequired
        [conversation_id, tenant_id, user_id, name, status, input, output, runs, failed_runs, error_count, scores, started_at, updated_at]
      properties: &conversation
        conversation_id: { type: string }
        tenant_id: { type: string }
        user_id: { type: [string, "null"] }
        name: { type: [string, "null"], description: That of the last run. }
        status: { $ref: "#/components/schemas/Status", description: That of the last run. }
        input: { type: [string, "null"], description: The start of the first question. }
        output: { type: [string, "null"], description: The start of the last answer. }
        runs: { $ref: "#/components/schemas/Count" }
        failed_runs: { $ref: "#/components/schemas/Count" }
        error_count: { $ref: "#/components/schemas/ErrorCount" }
        usage: { $ref: "#/components/schemas/Usage" }
        scores: { $ref: "#/components/schemas/ScoreSums", description: "Its own, together with those of its latest 1,000 runs." }
        started_at: { type: string }
        updated_at: { type: string }
        truncated: { const: true, description: "Only its latest runs count: 1,000 in a list, and 100,000 in a transcript." }
    Transcript:
      type: object
      required: *conversationRequired
      properties:
        <<: *conversation
        turns: { type: array, items: { $ref: "#/components/schemas/Turn" } }
        next_cursor: { $ref: "#/components/schemas/Cursor" }
    Diff:
      type: object
      required: [a, b, summary, first_difference, first_action, rows, truncated]
      properties:
        a: { $ref: "#/components/schemas/Workflow" }
        b: { $ref: "#/components/schemas/Workflow" }
        summary: { type: string, description: "Where they part, in a sentence or two." }
        first_difference: { type: [integer, "null"], description: "The first of `rows` that differs, from 0." }
        first_action: { type: [integer, "null"], description: The first in which a tool call differs. }
        truncated: { type: boolean, description: A run was too long to be compared whole. }
        rows:
          type: array
          description: The input, then the model calls, tool calls and handoffs, then the outcome.
          items:
            type: object
            required: [a, b, changes]
            properties:
              a: { $ref: "#/components/schemas/DiffStep" }
              b: { $ref: "#/components/schemas/DiffStep" }
              changes: { type: array, items: { $ref: "#/components/schemas/DiffChange" } }
    DiffStep:
      type: [object, "null"]
      description: Null where only the other run took the step.
      required: [kind]
      properties:
        id: { type: string }
        kind: { type: string, enum: [input, model, tool, handoff, outcome] }
        name: { type: string }
        agent: { type: string }
        text: { type: string, description: "The start of the question, reply, arguments or answer." }
        error: { type: string }
    DiffChange:
      type: object
      required: [field, parts]
      properties:
        field: { type: string, enum: [history, prompt, model, instructions, reply, tools, arguments, result, agent, error, status, answer] }
        parts:
          type: array
          description: Up to 1,500 bytes of each text from where they first differ, woven together. An ellipsis stands for what was left out.
          items:
            type: object
            required: [in, text]
            properties:
              in: { type: string, enum: [a, b, both] }
              text: { type: string }
