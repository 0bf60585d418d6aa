paths:
  /webhooks:
    post:
      operationId: createWebhook
      tags: [Webhooks]
      security: &editors [{ apiKey: [] }, { apiKeyHeader: [] }, { adminToken: [] }, { signIn: [] }]
      summary: Register a webhook
      description: If a key makes it, that key's revocation disables it. The reply is the only one that has `signing_secret`.
      parameters:
        - $ref: "#/components/parameters/editedTenant"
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
                event_types:
                  type: array
                  minItems: 1
                  description: >-
                    `all` is stored as `*` and each type of `session.` and `alert.`. `*` is any event type. It is the default, but for Slack, where that is
                    `session.failed`, `alert.fired` and `alert.cleared`.
                  items: &eventType
                    enum: [all, "*", session.failed, session.stalled, alert.fired, alert.cleared, task.created, task.updated, task.completed,
                      task.failed, tool.called, tool.result, memory.read, memory.write, handoff.started, handoff.completed, policy.blocked, error.raised]
                enabled: { type: [boolean, "null"], default: true }
                format: &format
                  enum: [json, slack, null]
                  description: Signed JSON, or a Slack message with a sentence and a link. The default is `slack` only for a target at hooks.slack.com.
                filters: &filters
                  description: The runs whose events and sessions it hears of. `score` is refused. Alerts have their own.
                  oneOf: [{ $ref: "#/components/schemas/Filter" }, { type: "null" }]
              examples:
                - { target_url: "https://example.com/hook", event_types: [session.failed, session.stalled] }
      responses:
        "201":
          description: The webhook, and its secret.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Webhook" }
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
      responses:
        "200": { $ref: "#/components/responses/Webhooks" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /webhooks/{id}:
    get:
      operationId: getWebhook
      tags: [Webhooks]
      summary: Read a webhook
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/Webhook" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoWebhook" }
        "503": { $ref: "#/components/responses/Unavailable" }
    patch:
      operationId: updateWebhook
      tags: [Webhooks]
      security: *editors
      summary: Change a webhook
      description: >-
        Fields that are left out stay. Pending deliveries go to the new target. The webhook becomes the calling key's if that
        changes its target, or enables it while it has no live key.
      parameters:
        - $ref: "#/components/parameters/editedTenant"
        - { name: id, in: path, required: true, schema: { type: string } }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                target_url: { type: [string, "null"], maxLength: 2048 }
                event_types: { type: [array, "null"], minItems: 1, items: *eventType }
                enabled: { type: [boolean, "null"] }
                format: *format
                filters: *filters
              examples:
                - { enabled: false }
      responses:
        "200": { $ref: "#/components/responses/Webhook" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/NeedsBothScopes" }
        "404": { $ref: "#/components/responses/NoWebhook" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      operationId: deleteWebhook
      tags: [Webhooks]
      security: *editors
      summary: Delete a webhook
      parameters:
        - $ref: "#/components/parameters/editedTenant"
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
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoWebhook" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /webhooks/{id}/redeliver:
    post:
      operationId: redeliverFailed
      tags: [Webhooks]
      security: *editors
      summary: Send a webhook's failed deliveries again
      description: Each keeps its id, and has all its retries again. After a 503 it is safe to ask again.
      parameters:
        - $ref: "#/components/parameters/editedTenant"
        - { name: id, in: path, required: true, schema: { type: string } }
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                since: { type: [string, "null"], format: date-time, description: Only those whose `created_at` is this or later. }
                until: { type: [string, "null"], format: date-time, description: Only those whose `created_at` is earlier. }
              examples:
                - { since: "2026-06-05T12:00:00Z" }
      responses:
        "202":
          description: They are pending again.
          content:
            application/json:
              schema:
                type: object
                required: [webhook_id, queued]
                properties:
                  webhook_id: { type: string }
                  queued: { $ref: "#/components/schemas/Count" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/NeedsBothScopes" }
        "404": { $ref: "#/components/responses/NoWebhook" }
        "409": { $ref: "#/components/responses/WebhookDisabled" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /webhooks/{id}/deliveries/{deliveryId}/redeliver:
    post:
      operationId: redeliver
      tags: [Webhooks]
      security: *editors
      summary: Send one delivery again, whatever its status
      description: It keeps its id, is due at once, and has all its retries again.
      parameters:
        - $ref: "#/components/parameters/editedTenant"
        - { name: id, in: path, required: true, schema: { type: string } }
        - { name: deliveryId, in: path, required: true, schema: { type: string } }
      responses:
        "202":
          description: The delivery, which is pending again.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/WebhookDelivery" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/NeedsBothScopes" }
        "404":
          description: The tenant has no such webhook, or its log no such delivery.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
        "409": { $ref: "#/components/responses/WebhookDisabled" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /webhooks/{id}/test:
    post:
      operationId: testWebhook
      tags: [Webhooks]
      security: *editors
      summary: Send a test
      parameters:
        - $ref: "#/components/parameters/editedTenant"
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "202": { $ref: "#/components/responses/TestQueued" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/NeedsBothScopes" }
        "404": { $ref: "#/components/responses/NoWebhook" }
        "409": { $ref: "#/components/responses/WebhookDisabled" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /admin/webhooks:
    get:
      operationId: listAllWebhooks
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: List the webhooks of every tenant
      responses:
        "200": { $ref: "#/components/responses/Webhooks" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /admin/webhooks/{id}:
    patch:
      operationId: switchAnyWebhook
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: Disable or enable any tenant's webhook
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [enabled]
              additionalProperties: false
              properties:
                enabled: { type: boolean }
      responses:
        "200": { $ref: "#/components/responses/Webhook" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoWebhook" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }
    delete:
      operationId: deleteAnyWebhook
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: Delete any tenant's webhook
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "204": { description: It is gone. Its pending deliveries will not be made. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoWebhook" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  responses:
    Webhooks:
      description: The webhooks, newest first.
      content:
        application/json:
          schema:
            type: object
            required: [webhooks]
            properties:
              webhooks: { type: array, items: { $ref: "#/components/schemas/Webhook" } }
    TestQueued:
      description: Calls of the type `test` are queued. Each webhook's log says how its call went.
      content:
        application/json:
          schema:
            type: object
            required: [deliveries]
            properties:
              deliveries:
                type: array
                items:
                  type: object
                  required: [webhook_id, delivery_id]
                  properties:
                    webhook_id: { type: string }
                    delivery_id: { type: string }
    WebhookDisabled:
      description: The webhook is disabled.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
    Webhook:
      description: The webhook.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Webhook" }
    NoWebhook:
      description: No webhook in view has this id.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
    NeedsBothScopes:
      description: The key lacks the `read` or the `write` scope, the person is no editor of the tenant, or another site sent the request.
      content:
        application/json:
          schema:
            anyOf:
              - $ref: "#/components/schemas/Error"
              - $ref: "#/components/responses/ReadOnlyKey/content/application~1json/schema"

  schemas:
    Webhook:
      type: object
      required: [id, tenant_id, target_url, event_types, format, filters, enabled, key_id, key_revoked, created_at, updated_at]
      properties:
        id: { type: string, pattern: "^wh_[0-9a-f]{32}$" }
        tenant_id: { type: string }
        target_url:
          type: string
          description: If the format is `slack` or the host is hooks.slack.com, a caller who may not change the webhook gets only the origin.
        event_types: { type: array, items: *eventType }
        format: { enum: [json, slack] }
        filters: { $ref: "#/components/schemas/Filter" }
        enabled: { type: boolean }
        key_id: { type: [string, "null"], format: uuid, description: "The API key whose revocation disables it, or null if none was recorded." }
        key_revoked: { type: boolean }
        signing_secret: { type: string, pattern: "^whsec_", description: Only in the reply that creates the webhook. }
        created_at: { $ref: "#/components/schemas/ServerTime" }
        updated_at: { $ref: "#/components/schemas/ServerTime" }
    WebhookDelivery:
      type: object
      required: [id, webhook_id, tenant_id, event_id, event_type, session_id, status, attempts, last_status_code, last_error,
        next_attempt_at, created_at, updated_at]
      properties:
        id: { type: string, description: The same in every attempt and redelivery. }
        webhook_id: { type: string }
        tenant_id: { type: string }
        event_id: { type: [string, "null"], description: "Null for an alert or a test, and for `session.failed` and `session.stalled` until the first attempt has ended." }
        event_type: { type: string }
        session_id: { type: string, description: Empty for an alert or a test. }
        status: { enum: [pending, success, failed] }
        attempts: { $ref: "#/components/schemas/Count" }
        last_status_code: { type: [integer, "null"] }
        last_error: { type: [string, "null"] }
        next_attempt_at:
          description: The earliest time of the next attempt. Null once the delivery is finished, and while the webhook is disabled.
          anyOf: [{ $ref: "#/components/schemas/ServerTime" }, { type: "null" }]
        created_at: { $ref: "#/components/schemas/ServerTime" }
        updated_at: { $ref: "#/components/schemas/ServerTime" }
