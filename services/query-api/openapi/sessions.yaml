paths:
  /sessions:
    get:
      operationId: listSessions
      tags: [Sessions]
      summary: List sessions
      description: The most recently active come first. An event dated in the future counts from its arrival. A window selects by `started_at`. `source`, `role` and `status` are the session's own; the other filters choose runs that it has events in.
      parameters:
        - $ref: "#/components/parameters/source"
        - $ref: "#/components/parameters/role"
        - $ref: "#/components/parameters/status"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/listLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of sessions.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema:
                type: object
                required: [sessions, next_cursor]
                properties:
                  sessions: { type: array, items: { $ref: "#/components/schemas/Session" } }
                  next_cursor: { $ref: "#/components/schemas/Cursor" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /sessions/{sessionId}:
    get:
      operationId: getSession
      tags: [Sessions]
      summary: Get a session's summary
      parameters:
        - $ref: "#/components/parameters/sessionId"
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: The session.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/SessionWithUsage" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoSession" }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /sessions/{sessionId}/events:
    get:
      operationId: listEvents
      tags: [Sessions]
      summary: Read a session's timeline
      description: Events are ordered by the instant of their `time`, then by arrival. Filters apply before paging.
      parameters:
        - $ref: "#/components/parameters/sessionId"
        - $ref: "#/components/parameters/type"
        - $ref: "#/components/parameters/role"
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/envelope"
        - name: limit
          in: query
          schema: { type: integer, minimum: 1, maximum: 1000, default: 100 }
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: A page of events. It is empty for an unknown session.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema:
                type: object
                required: [session_id, tenant_id, total, events, next_cursor]
                properties:
                  session_id: { type: string }
                  tenant_id: { type: [string, "null"] }
                  total: { type: integer, description: All the events of the session whatever the filters. }
                  events: { type: array, items: { $ref: "#/components/schemas/Event" } }
                  next_cursor: { $ref: "#/components/schemas/Cursor" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /sessions/{sessionId}/tree:
    get:
      operationId: getSessionTree
      tags: [Sessions]
      summary: Get a session and its descendants
      description: Parent links are followed across traces.
      parameters:
        - $ref: "#/components/parameters/sessionId"
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: The tree.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Node" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoSession" }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /sessions/{sessionId}/export:
    get:
      operationId: exportSession
      tags: [Sessions]
      summary: Download a session's events
      description: The whole timeline, never paged. If the export fails midway, the connection is broken.
      parameters:
        - $ref: "#/components/parameters/sessionId"
        - name: format
          in: query
          description: "`csv`, in any case, gives CSV. Anything else gives JSON."
          schema: { type: string, default: json, examples: [json, csv] }
        - $ref: "#/components/parameters/type"
        - $ref: "#/components/parameters/role"
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/envelope"
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: The events. There are none for an unknown session.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
            Content-Disposition:
              required: true
              description: An attachment named `<id>-events.json` or `<id>-events.csv`.
              schema: { type: string }
          content:
            application/json:
              schema:
                type: object
                required: [session_id, events]
                properties:
                  session_id: { type: string }
                  events: { type: array, items: { $ref: "#/components/schemas/Event" } }
            text/csv:
              schema:
                type: string
                description: |
                  RFC 4180, with the columns `session_id,trace_id,time,type,id,causation_id,source,payload`.
                  A cell that a spreadsheet would take for a formula starts with an added apostrophe.
        "401": { $ref: "#/components/responses/Unauthorized" }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  parameters:
    sessionId:
      name: sessionId
      in: path
      required: true
      schema: { $ref: "#/components/schemas/Id" }
    source:
      name: source
      in: query
      description: The exact `source` of the earliest event.
      schema: { type: string }
    status:
      name: status
      in: query
      schema: { $ref: "#/components/schemas/Status" }
    type:
      name: type
      in: query
      description: An event type. An unknown one matches nothing.
      schema: { type: string, maxLength: 100 }
    q:
      name: q
      in: query
      description: Text to find in `id`, `type`, `causation_id` or `payload`, literally and ignoring case.
      schema: { type: string, maxLength: 200 }
    envelope:
      name: envelope
      in: query
      description: Makes `q` look in `subject`, `source` and `labels` too. A label reads as `name=value`.
      schema: { type: boolean }

  responses:
    NoSession:
      description: The caller sees no session with this id.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: { const: Session not found }
              session_id: { type: string }

  schemas:
    Status:
      type: string
      enum: [running, stalled, waiting, completed, failed]
      description: |
        `running` until the outermost work has ended, and `stalled` if that is silent for 15 minutes. It ends as `failed` if a failure
        or a block was not recovered from, as `waiting` if it was handed to a person, and otherwise as `completed`.
    Session:
      type: object
      description: Trace and source are those of the earliest event; parent and role, of whichever event has them.
      required: &sessionRequired
        [session_id, trace_id, source, parent_session_id, agent_role, event_count, started_at, updated_at, tenant_id, status, error_count]
      properties: &session
        session_id: { type: string }
        trace_id: { type: string }
        source: { type: string }
        parent_session_id: { type: [string, "null"] }
        agent_role: { $ref: "#/components/schemas/RoleOrNull" }
        event_count: { $ref: "#/components/schemas/Count" }
        started_at: { $ref: "#/components/schemas/EventTime" }
        updated_at: { $ref: "#/components/schemas/EventTime" }
        tenant_id: { type: string }
        status: { $ref: "#/components/schemas/Status" }
        error_count: { $ref: "#/components/schemas/ErrorCount" }
    SessionWithUsage:
      type: object
      required: *sessionRequired
      properties:
        <<: *session
        usage: { $ref: "#/components/schemas/Usage" }
    ErrorCount:
      type: integer
      minimum: 0
      description: Failures. An error that travels up through its parents counts once.
    Node:
      type: object
      required: [session, children]
      properties:
        session: { $ref: "#/components/schemas/Session" }
        agent:
          type: object
          description: Set if the node is an agent in a trace of spans. Then `session.session_id` is the id of its span's event.
          required: [name, session_id]
          properties:
            name: { type: string }
            session_id: { type: string, description: The stored session that has its events. }
        usage: { $ref: "#/components/schemas/Usage" }
        orphan: { type: boolean, description: It has a parent that has not been received or is outside this workflow. }
        orphan_spans: { type: integer, description: "Spans of the session whose parent has not been received. Not counted in a workflow of over 100,000 events that has neither agents nor usage." }
        cycle: { type: boolean, description: The session is its own ancestor. }
        children: { type: array, items: { $ref: "#/components/schemas/Node" } }
