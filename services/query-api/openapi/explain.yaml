paths:
  /workflows/{traceId}/explain:
    get:
      operationId: explainWorkflow
      tags: [Workflows]
      summary: Explain a run
      description: |
        What failed, what took the time, what was repeated and what was never answered, worked out from the events as they are now.
        Lists are bounded, and each has a count that is not. Names and errors, in `summary` too, are the sender's own text.
      parameters:
        - $ref: "#/components/parameters/traceId"
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: The explanation.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Explanation" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoWorkflow" }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  schemas:
    ExplainedEvent:
      type: object
      required: [id, type, time, session_id, agent]
      properties: &event
        id: { type: string }
        type: { type: string }
        time: { type: string, description: In UTC. For a span it is the end. }
        session_id: { type: string }
        agent: { type: string, description: "The agent's name, or else the event's `source`." }
        kind: { type: string, description: "Of the step that the event starts or ends: `task`, `tool`, `model`, `handoff`, or a span's kind." }
        name: { type: string, description: "The step's task, tool, model or receiving agent, or else its `subject`." }
        error: { type: string }
    ExplainedLink:
      type: object
      required: [id, type, time, session_id, agent]
      properties:
        <<: *event
        skipped: { type: integer, description: How many events of the chain are left out just before this one. }
    ExplainedFailure:
      type: [object, "null"]
      description: The cause. It is the failure or block that reached the top, or else the last that was not recovered from.
      required: [id, type, time, session_id, agent, chain, chain_length, led_to, recovered]
      properties:
        <<: *event
        recovered: &recovered { type: boolean, description: Real work succeeded after it. }
        blocked: &blocked { type: boolean, description: It is a policy block. }
        chain:
          type: array
          maxItems: 50
          description: From the first cause to the failure itself.
          items: { $ref: "#/components/schemas/ExplainedLink" }
        chain_length: { $ref: "#/components/schemas/Count" }
        cycle: { type: boolean, description: The chain's first event is caused by a later one. }
        led_to:
          type: array
          maxItems: 20
          description: The ends of the steps around it that failed too, innermost first.
          items: { $ref: "#/components/schemas/ExplainedEvent" }
    ExplainedStep:
      type: object
      description: A step on the critical path, named by its first event.
      required: [id, type, time, session_id, agent, started_at, duration_ms, own_ms, depth]
      properties:
        <<: *event
        started_at: { type: string }
        duration_ms: { type: number }
        own_ms: { type: number, description: "Its time on the path, less that of the path's steps within it." }
        depth: { type: integer, description: How many steps it lies within. }
    ExplainedLoop:
      type: object
      description: Three or more calls by one agent to one tool with the same arguments, named by the first.
      required: [id, type, time, session_id, agent, name, count, failures, total_ms, event_ids]
      properties:
        <<: *event
        count: { $ref: "#/components/schemas/Count" }
        failures: { $ref: "#/components/schemas/Count" }
        total_ms: { type: number }
        event_ids: { type: array, maxItems: 10, items: { type: string } }
    Explanation:
      type: object
      required:
        [trace_id, tenant_id, status, summary, event_count, duration_ms, failure, failures, failure_count, recovered_count, block_count,
         critical_path, loops, loop_count, unanswered, unanswered_count, orphan_count, truncated]
      properties:
        trace_id: { type: string }
        tenant_id: { type: string }
        status: { $ref: "#/components/schemas/Status" }
        summary: { type: string, description: One plain sentence. }
        event_count: { $ref: "#/components/schemas/Count" }
        duration_ms: { type: number }
        failure: { $ref: "#/components/schemas/ExplainedFailure" }
        failures:
          type: array
          maxItems: 50
          description: The first failures and policy blocks, each named by the event where it began.
          items:
            type: object
            required: [id, type, time, session_id, agent, recovered]
            properties:
              <<: *event
              recovered: *recovered
              blocked: *blocked
        block_count: { $ref: "#/components/schemas/Count" }
        failure_count: { type: integer, description: "The run's `error_count`. An error that travels up through its parents counts once." }
        recovered_count: { type: integer, description: Those of them that the run recovered from. }
        critical_path:
          type: object
          description: The steps that the run's end had to wait for. Their `own_ms`, `omitted_ms` and `idle_ms` add up to `duration_ms`.
          required: [steps, step_count, omitted_ms, idle_ms]
          properties:
            steps:
              type: array
              maxItems: 100
              description: Those with most time of their own, in order of their start.
              items: { $ref: "#/components/schemas/ExplainedStep" }
            step_count: { $ref: "#/components/schemas/Count" }
            omitted_ms: { type: number }
            idle_ms: { type: number, description: Time outside of any step on the path. }
        loops: { type: array, maxItems: 20, description: Most calls first., items: { $ref: "#/components/schemas/ExplainedLoop" } }
        loop_count: { $ref: "#/components/schemas/Count" }
        unanswered:
          type: array
          maxItems: 50
          description: Calls and handoffs with no answer so far, earliest first.
          items: { $ref: "#/components/schemas/ExplainedEvent" }
        unanswered_count: { $ref: "#/components/schemas/Count" }
        orphan_count: { type: integer, description: Spans whose parent has not arrived. }
        truncated: { type: boolean, description: "The workflow has over 100,000 events, and only the first 100,000 are explained." }
