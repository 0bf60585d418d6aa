paths:
  /admin/erasures:
    post:
      operationId: createErasure
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: Erase the events of a session, a workflow, a user or a tenant
      description: |
        Give exactly one of `sessionId`, `traceId`, `userId` and `wholeTenant`. Every event of it that was acknowledged before
        the request is deleted with its scores, and no backlog or replay brings it back. A user's events are
        all those of the user's runs. This cannot be undone.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [tenantId]
              properties:
                tenantId: { $ref: "#/components/schemas/TenantName" }
                sessionId: &id { oneOf: [{ $ref: "#/components/schemas/Id" }, { type: "null" }] }
                traceId: *id
                userId: *id
                wholeTenant: { type: [boolean, "null"] }
              additionalProperties: false
              oneOf:
                - { required: [sessionId], properties: { sessionId: { type: string } } }
                - { required: [traceId], properties: { traceId: { type: string } } }
                - { required: [userId], properties: { userId: { type: string } } }
                - { required: [wholeTenant], properties: { wholeTenant: { const: true } } }
              examples:
                - { tenantId: acme, sessionId: ses_1 }
      responses:
        "200":
          description: The erasure is done.
          content: &erasure
            application/json:
              schema:
                type: object
                required: [erasure]
                properties:
                  erasure: { $ref: "#/components/schemas/Erasure" }
        "202":
          description: The erasure is still running after 5 s. It will finish by itself.
          content: *erasure
        "401": { $ref: "#/components/responses/Unauthorized" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /admin/erasures/{id}:
    get:
      operationId: getErasure
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: See how far an erasure has come
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
      responses:
        "200":
          description: The erasure. It does not say what was erased.
          content: *erasure
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404":
          description: No erasure has this id.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  schemas:
    Erasure:
      type: object
      required: [id, scope, status, arrivedBefore, finishedAt, eventsDeleted, sessionsDeleted]
      properties:
        id: { type: string, format: uuid }
        scope: { enum: [session, workflow, user, tenant] }
        status: { enum: [running, done] }
        arrivedBefore: { $ref: "#/components/schemas/ServerTime" }
        finishedAt:
          anyOf:
            - $ref: "#/components/schemas/ServerTime"
            - type: "null"
        eventsDeleted: { type: integer, description: Those that were stored. Events dropped from the backlog are not counted. }
        sessionsDeleted: { $ref: "#/components/schemas/Count" }
