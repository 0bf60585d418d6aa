paths:
  /dashboard:
    get:
      operationId: getDashboard
      tags: [Dashboard]
      summary: Open the dashboard
      description: The page holds no data, and signs in by itself.
      security: []
      parameters:
        - { name: token, in: query, description: A credential for the page to sign in with., schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/DashboardPage" }

  /dashboard.html:
    get:
      operationId: getDashboardHTML
      tags: [Dashboard]
      summary: Open the dashboard by its other name
      security: []
      responses:
        "200": { $ref: "#/components/responses/DashboardPage" }

  /dashboard/{asset}:
    get:
      operationId: getDashboardAsset
      tags: [Dashboard]
      summary: Get one of the page's files
      security: []
      parameters:
        - { name: asset, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: The file. Its name changes with its content, so it may be cached for good.
          content:
            text/javascript: {}
            application/javascript: {}
            text/css: {}
            image/svg+xml: {}
            font/woff2: {}
        "404": { $ref: "#/components/responses/Absent" }

  /whoami:
    get:
      operationId: whoAmI
      tags: [Activity]
      summary: Check a read credential
      responses:
        "200":
          description: What the request may read.
          content:
            application/json:
              schema:
                type: object
                required: [credential, tenant_id, scopes]
                properties:
                  credential: { type: string, enum: [api_key, dashboard_token, person, owner, none] }
                  tenant_id: { type: [string, "null"], description: The key's tenant. Null for any other credential. }
                  scopes: { type: array, items: { type: string, enum: [read, write] } }
                  person: { $ref: "#/components/schemas/Person" }
                  ways_in: { $ref: "#/components/schemas/WaysIn" }
        "401":
          description: The credential is missing or may not read.
          content:
            application/json:
              schema:
                type: object
                required: [error, dashboard_token_set]
                properties:
                  error: { type: string }
                  hint: { type: string }
                  reason: { type: string }
                  ways_in: { $ref: "#/components/schemas/WaysIn" }
                  dashboard_token_set: { type: boolean, description: Whether the server has a `DASHBOARD_TOKEN`. }
        "503": { $ref: "#/components/responses/Unavailable" }

  /tenants:
    get:
      operationId: listTenants
      tags: [Activity]
      summary: List the tenants in view
      description: Those that have a live key or have stored events, by name.
      responses:
        "200":
          description: The tenants.
          content:
            application/json:
              schema:
                type: object
                required: [tenants]
                properties:
                  tenants:
                    type: array
                    items:
                      type: object
                      required: [tenant_id, event_count, session_count, workflow_count]
                      properties:
                        tenant_id: { type: string }
                        event_count: { $ref: "#/components/schemas/Count" }
                        session_count: { $ref: "#/components/schemas/Count" }
                        workflow_count: { $ref: "#/components/schemas/Count" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /activity:
    get:
      operationId: getActivity
      tags: [Activity]
      summary: Count events and failures by the hour
      description: Each UTC hour that overlaps the window is counted whole. The window is the last 24 hours unless given, and at most 366 days.
      parameters:
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
      responses:
        "200":
          description: The hours that have events, earliest first.
          content:
            application/json:
              schema:
                type: object
                required: [hours]
                properties:
                  hours:
                    type: array
                    items:
                      type: object
                      required: [hour, counts, failures]
                      properties:
                        hour: { $ref: "#/components/schemas/ServerTime" }
                        counts: { type: object, additionalProperties: { type: integer, minimum: 1 } }
                        failures: { type: integer, minimum: 0, description: Those that began in the hour. An error that travels up through its parents counts once. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /sessions/{sessionId}/outline:
    get:
      operationId: getSessionOutline
      tags: [Sessions]
      summary: Stream previews of a session's events
      description: The filters see the whole events. An unknown session has none.
      parameters:
        - $ref: "#/components/parameters/sessionId"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/type"
        - $ref: "#/components/parameters/role"
        - $ref: "#/components/parameters/q"
        - $ref: "#/components/parameters/envelope"
        - $ref: "#/components/parameters/outlineLimit"
      responses:
        "200": { $ref: "#/components/responses/Outline" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /workflows/{traceId}/outline:
    get:
      operationId: getWorkflowOutline
      tags: [Workflows]
      summary: Stream previews of a workflow's events
      parameters:
        - $ref: "#/components/parameters/traceId"
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/outlineLimit"
      responses:
        "200": { $ref: "#/components/responses/Outline" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoWorkflow" }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /stored-events/{eventId}:
    get:
      operationId: getEvent
      tags: [Events]
      summary: Get one event
      description: A caller who sees all tenants must give `tenant`.
      parameters:
        - { name: eventId, in: path, required: true, schema: { type: string } }
        - $ref: "#/components/parameters/id"
        - $ref: "#/components/parameters/eventSession"
      responses:
        "200":
          description: The event, as it was sent.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Event" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/Absent" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  parameters:
    eventSession:
      name: session_id
      in: query
      description: The event's session. Give it if you know it, which spares the server a search.
      schema: { type: string }
    outlineLimit:
      name: limit
      in: query
      description: Stop after this many events. Unless given, all are sent.
      schema: { type: integer, minimum: 1 }
  responses:
    DashboardPage:
      description: The page.
      content:
        text/html: {}
    Absent:
      description: There is no such thing.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
    Outline:
      description: |
        One preview a line, by time and then arrival. An event of up to 768 bytes is its own preview. A larger one is marked
        `"truncated":true` and keeps its required fields, `parent_session_id`, `causation_id`, `agent_role`, `schema`,
        `subject`, and about 240 bytes of each of the first 32 members of its payload.
      content:
        application/x-ndjson: {}
