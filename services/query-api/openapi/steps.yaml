paths:
  /workflows/{traceId}/steps:
    get:
      operationId: getWorkflowSteps
      tags: [Workflows]
      summary: List a run's steps and agents
      description: To follow a live run, pass each reply's `version` as `after`, and get only the steps that have changed.
      parameters:
        - $ref: "#/components/parameters/traceId"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/stepsAfter"
      responses:
        "200": { $ref: "#/components/responses/Steps" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoWorkflow" }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /sessions/{sessionId}/steps:
    get:
      operationId: getSessionSteps
      tags: [Sessions]
      summary: List a session's steps and agents
      description: The session's events, of all its traces, are read as a run of their own.
      parameters:
        - $ref: "#/components/parameters/sessionId"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/stepsAfter"
      responses:
        "200": { $ref: "#/components/responses/Steps" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/Absent" }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  parameters:
    stepsAfter:
      name: after
      in: query
      description: The `version` of an earlier reply.
      schema: { type: string }
  responses:
    Steps:
      description: The steps and the agents. Names and messages are the sender's own text.
      headers:
        X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
      content:
        application/json:
          schema:
            type: object
            required: [tenant_id, version, event_count, truncated, whole, removed, agents, steps]
            properties:
              tenant_id: { type: string }
              version: { type: string }
              event_count: { type: integer, description: How many events were read. }
              truncated: { type: boolean, description: "There are over 100,000 events, and only the first 100,000 were read." }
              whole:
                type: boolean
                description: |
                  `steps` has them all. Otherwise it has those that are new or changed since `after`. A reply to `after` is whole
                  too if the server cannot tell what changed, as when events were erased.
              removed: { type: array, items: { type: string }, description: "The steps that are no more, such as a result whose call has now arrived." }
              agents: { type: array, description: "Always all, each before those below it, and siblings by their start.", items: { $ref: "#/components/schemas/StepAgent" } }
              steps: { type: array, description: "By the time of the event `id`. Every event is in exactly one.", items: { $ref: "#/components/schemas/Step" } }
  schemas:
    Step:
      type: object
      required: [id, agent, kind, started_at, duration_ms, status]
      properties:
        id: { type: string, description: "The event that stands for it: its span, or its start, or its only event." }
        end: { type: string, description: "The event that ends or answers it, if that is another." }
        others: { type: array, items: { type: string }, description: "Its log records, an early copy of its span, and ends that a later one replaced." }
        parent: { type: string, description: The step that it happened within. There are no cycles. }
        agent: { type: string, description: The `id` of one of `agents`. }
        kind:
          type: string
          description: |
            `task`, `tool`, `model`, `handoff`, or a span's kind. `event` is an event that starts and ends nothing, and `log` a log
            record without a span.
        name: { type: string }
        call_id: { type: string }
        started_at: { type: string, description: In UTC. }
        duration_ms: { type: number }
        first_token_ms: { type: number }
        status:
          type: string
          enum: [open, completed, failed, blocked, waiting]
          description: An `open` step has not ended. A `waiting` one ended by handing over to a person.
        repeat: { type: boolean, description: It only reports a model call a second time. It is the parent of no step. }
        failure:
          type: object
          description: The failure or policy block that it is part of.
          required: [origin, message, recovered]
          properties:
            origin: { type: string, description: The step where it began. }
            message: { type: string }
            blocked: { type: boolean }
            recovered: { type: boolean }
        usage: { $ref: "#/components/schemas/StepUsage" }
    StepAgent:
      type: object
      description: A session, or one run of an agent among a session's spans. Its figures count only the events that were read.
      required: [id, session_id, name, status, started_at, duration_ms, event_count, failure_count]
      properties:
        id: { type: string, description: "The `session_id`, or else the `id` of the agent's step." }
        session_id: { type: string }
        name: { type: string, description: "A session's `source`, or the agent's name." }
        role: { type: string }
        parent: { type: string, description: The agent above it. }
        parent_step: { type: string, description: The step of that agent which it works for. }
        status: { $ref: "#/components/schemas/Status" }
        started_at: { type: string, description: In UTC. }
        duration_ms: { type: number }
        event_count: { type: integer, description: "Without the agents below it, as is `usage`." }
        usage: { $ref: "#/components/schemas/StepUsage" }
        failure_count: { type: integer, description: With the agents below it. }
        first_failure: { type: string, description: The event by which the first of those failures began. }
        orphan: { type: boolean, description: What is above it has not arrived. }
        orphan_spans: { type: integer, description: A session's spans whose parent has not arrived. }
        cycle: { type: boolean, description: It is its own ancestor. }
