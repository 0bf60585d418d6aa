paths:
  /admin/keys:
    post:
      operationId: createKey
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: Create an API key, or take one over by its hash
      description: The key works at once on every pod.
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
                projectId: { type: [string, "null"], minLength: 1, default: default }
                label: { type: [string, "null"], maxLength: 256, default: "" }
                scopes: { $ref: "#/components/schemas/Scopes", default: [read, write] }
                hmacSecret: { type: [string, "null"], minLength: 1, description: Every event sent with the key must then be signed. }
                rateLimitRpm: { $ref: "#/components/schemas/RateLimit" }
                keyHash:
                  type: [string, "null"]
                  pattern: "^[0-9a-fA-F]{64}$"
                  description: The SHA-256 of an existing key, to use in place of a new one.
                keyPrefix: { type: [string, "null"], maxLength: 12, description: The start of that key to show in lists. }
              examples:
                - { tenantId: acme, label: planner }
      responses:
        "201":
          description: The key. This is the only time that it is shown.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/NewKey" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "409":
          description: A key with this hash exists.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      operationId: listKeys
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: List API keys
      responses:
        "200":
          description: All keys, newest first, revoked ones included.
          content:
            application/json:
              schema:
                type: object
                required: [keys]
                properties:
                  keys: { type: array, items: { $ref: "#/components/schemas/Key" } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /admin/keys/{id}:
    delete:
      operationId: revokeKey
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: Revoke an API key
      description: The key stops, open streams included, at once on this pod and within 1 s on the others. Its webhooks are disabled.
      parameters:
        - { name: id, in: path, required: true, schema: { type: string, format: uuid } }
        - { name: keepWebhooks, in: query, description: "Leaves the key's webhooks as they are.", schema: { type: boolean, default: false } }
      responses:
        "200":
          description: The key is revoked.
          content:
            application/json:
              schema:
                type: object
                required: [ok, message, id]
                properties:
                  ok: { const: true }
                  message: { type: string }
                  id: { type: string, format: uuid }
                  webhooks:
                    type: array
                    description: The key's webhooks as they now are. Absent if it has none.
                    items: { $ref: "#/components/schemas/Webhook" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404":
          description: No key has this id.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
        "409":
          description: The key was revoked before.
          content:
            application/json:
              schema:
                type: object
                required: [error, revokedAt]
                properties:
                  error: { type: string }
                  revokedAt: { $ref: "#/components/schemas/ServerTime" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /admin/dead-letters:
    get:
      operationId: listDeadLetters
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: List records that could not be stored
      parameters:
        - name: limit
          in: query
          schema: { type: integer, minimum: 1, maximum: 1000, default: 100 }
      responses:
        "200":
          description: The dead letters that wait for a replay, newest first.
          content:
            application/json:
              schema:
                type: object
                required: [dead_letters, total]
                properties:
                  dead_letters: { type: array, items: { $ref: "#/components/schemas/DeadLetter" } }
                  total: { $ref: "#/components/schemas/Count" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /admin/dead-letters/replay:
    post:
      operationId: replayDeadLetters
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: Send the dead letters through the pipeline again
      responses:
        "200":
          description: They are in the log again. One that fails again becomes a new dead letter.
          content:
            application/json:
              schema:
                type: object
                required: [replayed]
                properties:
                  replayed: { $ref: "#/components/schemas/Count" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  schemas:
    Scopes:
      type: array
      items: { type: string, enum: [read, write] }
    RateLimit:
      type: [integer, "null"]
      minimum: 0
      description: Ingest requests a minute. 0 is no limit, and null is the server's `RATE_LIMIT_RPM`.
    Key:
      type: object
      required: [id, keyPrefix, tenantId, projectId, label, scopes, signingEnabled, rateLimitRpm, createdAt, revokedAt, active]
      properties: &key
        id: { type: string, format: uuid }
        keyPrefix: { type: string }
        tenantId: { type: string }
        projectId: { type: string }
        label: { type: string }
        scopes: { $ref: "#/components/schemas/Scopes" }
        signingEnabled: { type: boolean }
        rateLimitRpm: { $ref: "#/components/schemas/RateLimit" }
        createdAt: { $ref: "#/components/schemas/ServerTime" }
        revokedAt:
          anyOf:
            - $ref: "#/components/schemas/ServerTime"
            - type: "null"
        active: { type: boolean }
    NewKey:
      type: object
      required: [message, id, keyPrefix, tenantId, projectId, label, scopes, signingEnabled, rateLimitRpm, createdAt]
      properties:
        message: { type: string }
        key: { type: string, pattern: "^aep_[0-9a-f]{48}$", description: Absent for a key that was taken over. }
        <<: *key
    DeadLetter:
      type: object
      description: The tenant and the ids are null if the record cannot be read.
      required: [offset, ts, reason, source_partition, source_offset, bytes, tenant_id, event_id, session_id]
      properties:
        offset: { type: integer, description: Its place in the dead-letter topic. }
        ts: { $ref: "#/components/schemas/ServerTime" }
        reason: { type: string }
        source_partition: { type: integer }
        source_offset: { type: integer }
        bytes: { $ref: "#/components/schemas/Count" }
        tenant_id: { type: [string, "null"] }
        event_id: { type: [string, "null"] }
        session_id: { type: [string, "null"] }
