paths:
  /admin/projects:
    post:
      operationId: createProject
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: Create a project
      description: A tier's limits are copied onto the project, and then those that are named. Without either it has none.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [tenantId]
              additionalProperties: false
              properties:
                tenantId: { $ref: "#/components/schemas/TenantName" }
                name: &name { type: [string, "null"], maxLength: 256 }
                <<: &settings
                  region: { type: "null", description: Regions are not supported. }
                  tier: { enum: [free, team, enterprise, null] }
                  eventQuota:
                    type: [integer, "null"]
                    minimum: 0
                    description: The most events that the project may hold. Null is no limit.
                  retentionDays:
                    type: [integer, "null"]
                    minimum: 0
                    maximum: 36500
                    description: How long after its arrival an event is pruned. 0 and null keep it for ever.
                  eventsPerSecond:
                    type: [integer, "null"]
                    minimum: 1
                    description: New events a second, over all keys and pods. Null is no limit.
              examples:
                - { tenantId: acme, name: Support bot, retentionDays: 30 }
      responses:
        "201": { $ref: "#/components/responses/Project" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      operationId: listProjects
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: List projects
      responses:
        "200":
          description: All projects, newest first.
          content:
            application/json:
              schema:
                type: object
                required: [projects]
                properties:
                  projects: { type: array, items: { $ref: "#/components/schemas/Project" } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /admin/projects/{id}:
    get:
      operationId: getProject
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: Read a project and its usage
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/Project" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoProject" }
        "503": { $ref: "#/components/responses/Unavailable" }
    patch:
      operationId: updateProject
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: Change a project
      description: Fields that are left out stay, except that a new tier brings its limits. Every pod follows within 1 s.
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                tenantId:
                  anyOf: [{ $ref: "#/components/schemas/TenantName" }, { type: "null" }]
                  description: In the project `default`, the tenant whose retention to set. In any other it cannot be changed.
                name: *name
                <<: *settings
              examples:
                - { eventQuota: 1000000 }
      responses:
        "200": { $ref: "#/components/responses/Project" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoProject" }
        "409":
          description: The built-in project serves every tenant, so it takes only `tenantId` and `retentionDays` together.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      operationId: deleteProject
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: Delete a project
      description: Its redaction rules go with it. Its events stay, and are still pruned by the retention that it had.
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "204": { description: It is deleted. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoProject" }
        "409":
          description: It is the built-in project, or has keys that are not revoked.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  responses:
    Project:
      description: The project.
      content:
        application/json:
          schema:
            type: object
            required: [project]
            properties:
              project: { $ref: "#/components/schemas/Project" }
    NoProject:
      description: No project has this id.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
    AdminBodyTooLarge:
      description: The body is over 64 KiB.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }

  schemas:
    Project:
      type: object
      required: [id, name, tenantId, tier, eventQuota, retentionDays, eventsPerSecond, region, regionEnforced, createdAt, usage]
      properties:
        id: { type: string }
        tenantId: { type: string }
        <<: *settings
        name: { type: string }
        regionEnforced: { const: true }
        createdAt: { $ref: "#/components/schemas/ServerTime" }
        usage:
          type: integer
          description: Its stored events. With a quota, also those that are acknowledged and not yet stored.
        tenantRetentionDays:
          type: object
          additionalProperties: { type: integer, minimum: 1 }
          description: Only in the project `default`. The retention of each tenant that has set one there.
