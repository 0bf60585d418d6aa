paths:
  /webhooks:
    post:
      operationId: createWebhook
      tags: [Webhooks]
      security: &keyOnly [{ apiKey: [] }, { apiKeyHeader: [] }]
      summary: Register a webhook
      description: It takes a key with both scopes. The reply is the only one that has `signing_secret`.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [target_url]
              additionalProperties: false
              properties:
                target_url: { type: string, maxLength: 2048, description: "An http or https URL, public unless the operator has allowed it." }
                <<: &settings
                  event_types:
                    type: [array, "null"]
                    minItems: 1
                    description: "`*`, which a new webhook has unless told otherwise, is every event but not `session.failed` or `session.stalled`."
                    items: &eventType
                      enum: ["*", session.failed, session.stalled, task.created, task.updated, task.completed, task.failed, tool.called,
                        tool.result, memory.read, memory.write, handoff.started, handoff.completed, policy.blocked, error.raised]
                  enabled: { type: [boolean, "null"] }
              examples:
                - { target_url: "https://example.com/hook", event_types: [session.failed, session.stalled] }
      responses:
        "201":
          description: The webhook, and its secret.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Webhook" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/NeedsBothScopes" }
        "409":
          description: The tenant has 20 webhooks already.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }
    get:
      operationId: listWebhooks
      tags: [Webhooks]
      summary: List webhooks
      parameters:
        - $ref: "#/components/parameters/tenant"
      responses:
        "200":
          description: The webhooks, newest first.
          content:
            application/json:
              schema:
                type: object
                required: [webhooks]
                properties:
                  webhooks: { type: array, items: { $ref: "#/components/schemas/Webhook" } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /webhooks/{id}:
    get:
      operationId: getWebhook
      tags: [Webhooks]
      summary: Read a webhook
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
        - $ref: "#/components/parameters/tenant"
      responses:
        "200": { $ref: "#/components/responses/Webhook" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoWebhook" }
        "503": { $ref: "#/components/responses/Unavailable" }
    patch:
      operationId: updateWebhook
      tags: [Webhooks]
      security: *keyOnly
      summary: Change a webhook
      description: Fields that are left out stay. Pending deliveries go to the new target.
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
                <<: *settings
                target_url: { type: [string, "null"], maxLength: 2048 }
              examples:
                - { enabled: false }
      responses:
        "200": { $ref: "#/components/responses/Webhook" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/NeedsBothScopes" }
        "404": { $ref: "#/components/responses/NoWebhook" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      operationId: deleteWebhook
      tags: [Webhooks]
      security: *keyOnly
      summary: Delete a webhook
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "204": { description: It is gone. Its pending deliveries will not be made. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/NeedsBothScopes" }
        "404": { $ref: "#/components/responses/NoWebhook" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /webhooks/{id}/deliveries:
    get:
      operationId: listWebhookDeliveries
      tags: [Webhooks]
      summary: Read a webhook's delivery log
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
        - { name: status, in: query, schema: { enum: [pending, success, failed] } }
        - { name: limit, in: query, schema: { type: integer, minimum: 1, maximum: 1000, default: 100 } }
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/tenant"
        - $ref: "#/components/parameters/consistency"
      responses:
        "200":
          description: The deliveries, newest first.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema:
                type: object
                required: [webhook_id, deliveries]
                properties:
                  webhook_id: { type: string }
                  deliveries: { type: array, items: { $ref: "#/components/schemas/WebhookDelivery" } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoWebhook" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  responses:
    Webhook:
      description: The webhook.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Webhook" }
    NoWebhook:
      description: The tenant has no webhook with this id.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
    NeedsBothScopes:
      description: The key lacks the `read` or the `write` scope.
      content:
        application/json:
          schema:
            type: object
            required: [error, granted]
            properties:
              error: { type: string }
              granted: { type: array, items: { type: string } }

  schemas:
    Webhook:
      type: object
      required: [id, tenant_id, target_url, event_types, enabled, created_at, updated_at]
      properties:
        id: { type: string, pattern: "^wh_[0-9a-f]{32}$" }
        tenant_id: { type: string }
        target_url: { type: string }
        event_types: { type: array, items: *eventType }
        enabled: { type: boolean }
        signing_secret: { type: string, pattern: "^whsec_", description: Only in the reply that creates the webhook. }
        created_at: { $ref: "#/components/schemas/ServerTime" }
        updated_at: { $ref: "#/components/schemas/ServerTime" }
    WebhookDelivery:
      type: object
      required: [id, webhook_id, tenant_id, event_id, event_type, session_id, status, attempts, last_status_code, last_error, created_at, updated_at]
      properties:
        id: { type: string, description: The same in every attempt. }
        webhook_id: { type: string }
        tenant_id: { type: string }
        event_id: { type: [string, "null"], description: "Null for `session.failed` and `session.stalled` until the first attempt has ended." }
        event_type: { type: string }
        session_id: { type: string }
        status: { enum: [pending, success, failed] }
        attempts: { $ref: "#/components/schemas/Count" }
        last_status_code: { type: [integer, "null"] }
        last_error: { type: [string, "null"] }
        created_at: { $ref: "#/components/schemas/ServerTime" }
        updated_at: { $ref: "#/components/schemas/ServerTime" }
