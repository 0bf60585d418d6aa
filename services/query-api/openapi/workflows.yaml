paths:
  /workflows:
    get:
      operationId: listWorkflows
      tags: [Workflows]
      summary: List workflows
      description: The most recently active come first, unless `sort` is given. A window selects by `started_at`.
      parameters:
        - $ref: "#/components/parameters/filter"
        - name: sort
          in: query
          description: The highest come first, and those with none last, by time.
          schema: { type: string, enum: [time, duration, cost, tokens, errors], default: time }
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - name: active_since
          in: query
          description: Only workflows with an event at or after this time. An event dated later than its arrival counts at its arrival.
          schema: { type: string }
        - $ref: "#/components/parameters/listLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of workflows.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema:
                type: object
                required: [workflows, next_cursor, up_to_date]
                properties:
                  workflows: { type: array, items: { $ref: "#/components/schemas/Workflow" } }
                  next_cursor: { $ref: "#/components/schemas/Cursor" }
                  up_to_date: { $ref: "#/components/schemas/UpToDate" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /workflows/{traceId}:
    get:
      operationId: getWorkflow
      tags: [Workflows]
      summary: Get a workflow's sessions and agents as a tree
      description: |
        Every session with an event in the trace appears once. Roots and children are ordered by their start.

        More than 10,000 sessions come in pages, by id, each with the agents of its sessions. A node whose parent is on
        another page is a root that is not marked `orphan`; its `parent_session_id` says where it belongs. A cycle is
        marked only if it lies within one page. Only the first page has `name` and the fields that follow it.
      parameters:
        - $ref: "#/components/parameters/traceId"
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: The workflow.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/WorkflowTree" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoWorkflow" }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /workflows/{traceId}/graph:
    get:
      operationId: getWorkflowGraph
      tags: [Workflows]
      summary: Get a workflow's causation graph
      parameters:
        - $ref: "#/components/parameters/traceId"
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: The graph.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Graph" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoWorkflow" }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  parameters:
    traceId:
      name: traceId
      in: path
      required: true
      schema: { $ref: "#/components/schemas/Id" }

  responses:
    NoWorkflow:
      description: The caller sees no trace with this id.
      content:
        application/json:
          schema:
            type: object
            required: [error, trace_id]
            properties:
              error: { const: Workflow not found }
              trace_id: { type: string }

  schemas:
    Workflow:
      type: object
      required:
        [trace_id, tenant_id, source, status, session_count, event_count, error_count, started_at, updated_at,
         name, input, output, failure, duration_ms, agent_count, conversation_id, user_id, environment, release, tags]
      properties: &workflow
        trace_id: { type: string }
        tenant_id: { type: string }
        source: { type: string, description: That of the earliest event. }
        status: { $ref: "#/components/schemas/Status" }
        session_count: { $ref: "#/components/schemas/Count" }
        event_count: { $ref: "#/components/schemas/Count" }
        error_count: { $ref: "#/components/schemas/ErrorCount" }
        started_at: { $ref: "#/components/schemas/EventTime" }
        updated_at: { $ref: "#/components/schemas/EventTime" }
        name: { type: [string, "null"], description: "The outermost agent's name, or else the root step's." }
        input: { type: [string, "null"], description: The start of what the user last asked. }
        output: { type: [string, "null"], description: The start of the final answer. }
        failure: { type: [string, "null"], description: The cause of a failed run in one line. }
        duration_ms: { type: number }
        agent_count: { $ref: "#/components/schemas/Count" }
        conversation_id: { type: [string, "null"] }
        usage: { $ref: "#/components/schemas/Usage" }
        user_id: { type: [string, "null"] }
        environment: { type: [string, "null"] }
        release: { type: [string, "null"] }
        tags: { type: array, items: { type: string } }
        scores: { $ref: "#/components/schemas/ScoreSums" }
    WorkflowTree:
      type: object
      required: [trace_id, tenant_id, source, status, session_count, event_count, error_count, started_at, updated_at, next_cursor, tree]
      properties:
        <<: *workflow
        resumed_by: &resumedBy { type: string, description: "For a `waiting` run, the next run of its conversation, once that has come." }
        next_cursor: { $ref: "#/components/schemas/Cursor" }
        tree: { type: array, items: { $ref: "#/components/schemas/Node" } }
    Turn:
      type: object
      required: [trace_id, status, number, messages, truncated]
      properties:
        <<: *workflow
        number: { type: integer, description: "Its place in the conversation, from 1." }
        resumed_by: *resumedBy
        messages: { type: array, description: Those that no earlier turn has., items: { $ref: "#/components/schemas/TranscriptMessage" } }
        truncated: { type: boolean, description: Only the end of the run was read. }
    Graph:
      type: object
      required:
        [trace_id, tenant_id, session_count, event_count, edge_count, cross_session_edge_count, sessions, nodes, edges, root_ids, generated_at]
      properties:
        trace_id: { type: string }
        tenant_id: { type: string }
        session_count: { $ref: "#/components/schemas/Count" }
        event_count: { $ref: "#/components/schemas/Count" }
        edge_count: { $ref: "#/components/schemas/Count" }
        cross_session_edge_count: { $ref: "#/components/schemas/Count" }
        sessions:
          type: array
          description: In the order of their first events. Here `event_count` counts only those in this trace.
          items: { $ref: "#/components/schemas/Session" }
        nodes:
          type: array
          description: The events, in time order.
          items: { $ref: "#/components/schemas/Event" }
        edges:
          type: array
          description: From cause to effect, by event id.
          items:
            type: object
            required: [from, to, cross_session]
            properties:
              from: { type: string }
              to: { type: string }
              cross_session: { type: boolean }
              cycle: { type: boolean, description: The edge is on a cycle. }
        root_ids:
          type: array
          description: Events that have no cause in this trace, and the earliest of each cycle.
          items: { type: string }
        generated_at: { $ref: "#/components/schemas/ServerTime" }
