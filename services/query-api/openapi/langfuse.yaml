paths:
  /api/public/otel/v1/traces:
    post:
      operationId: exportLangfuseTraces
      tags: [Langfuse]
      summary: Send spans
      description: The same as `/v1/traces`.
      security: &keys [{ langfuseKey: [] }, { apiKey: [] }, { apiKeyHeader: [] }]
      requestBody:
        description: An `ExportTraceServiceRequest`.
        content:
          application/x-protobuf: {}
          application/json:
            schema:
              type: object
              properties:
                resourceSpans: { type: [array, "null"], items: { type: object } }
      responses:
        "200": { $ref: "#/components/responses/SpansTaken" }
        "400": &refused { $ref: "#/components/responses/SpansRefused" }
        "401": *refused
        "403": *refused
        "413": *refused
        "415": *refused
        "429": *refused
        "503": *refused

  /api/public/scores:
    post:
      operationId: sendLangfuseScores
      tags: [Langfuse]
      summary: Send a score, or a list of them
      security: *keys
      requestBody:
        required: true
        content:
          application/json:
            schema:
              anyOf:
                - $ref: "#/components/schemas/LangfuseScore"
                - { type: array, maxItems: 10000, items: { $ref: "#/components/schemas/LangfuseScore" } }
      responses:
        "200":
          description: The one score is durable.
          content:
            application/json:
              schema: { type: object, required: [id], properties: { id: { type: string } } }
        "202":
          description: Every score of the list is durable.
          content:
            application/json:
              schema: { type: object, required: [message], properties: { message: { const: Accepted } } }
        "207":
          description: Some scores of the list were refused. The others are durable.
          content:
            application/json:
              schema:
                type: object
                required: [accepted, rejected, errors]
                properties:
                  accepted: { $ref: "#/components/schemas/Count" }
                  rejected: { $ref: "#/components/schemas/Count" }
                  errors: { type: array, items: { type: object, required: [message], properties: { message: { type: string } } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/MayNotScore" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/UnknownEncoding" }
        "429": { $ref: "#/components/responses/ScoresTooFast" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/public/ingestion:
    post:
      operationId: sendLangfuseEvents
      tags: [Langfuse]
      summary: Send scores as events
      description: Events of any other type, which the SDKs sent before they used OpenTelemetry, are refused one by one.
      security: *keys
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [batch]
              properties:
                batch:
                  type: array
                  maxItems: 10000
                  items:
                    type: object
                    required: [type, body]
                    properties:
                      id: { type: [string, "null"], description: "The score's too, if that has none." }
                      type: { const: score-create }
                      timestamp: { type: [string, "null"], description: "The score's too, if that has none." }
                      body: { $ref: "#/components/schemas/LangfuseScore" }
      responses:
        "207":
          description: The scores of the events in `successes` are durable.
          content:
            application/json:
              schema:
                type: object
                required: [successes, errors]
                properties:
                  successes:
                    type: array
                    items: { type: object, required: [id, status], properties: { id: { type: string }, status: { const: 201 } } }
                  errors:
                    type: array
                    items:
                      type: object
                      required: [id, status, message]
                      properties: { id: { type: string }, status: { const: 400 }, message: { type: string } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/MayNotScore" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "415": { $ref: "#/components/responses/UnknownEncoding" }
        "429": { $ref: "#/components/responses/ScoresTooFast" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /api/public/projects:
    get:
      operationId: getLangfuseProjects
      tags: [Langfuse]
      summary: Check a key
      security: *keys
      responses:
        "200":
          description: The key may write. Its tenant stands for both the project and the organisation.
          content:
            application/json:
              schema:
                type: object
                required: [data]
                properties:
                  data:
                    type: array
                    items:
                      type: object
                      required: [id, name, organization, metadata]
                      properties:
                        id: { type: string, description: "The tenant, escaped for a path." }
                        name: { type: string }
                        organization: { type: object, required: [id, name], properties: { id: { type: string }, name: { type: string } } }
                        metadata: { type: object }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/ReadOnlyKey" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /project/{tenant}/traces/{id}:
    get:
      operationId: openLangfuseLink
      tags: [Langfuse]
      summary: Open the link that an SDK makes for a trace
      security: []
      parameters:
        - { name: tenant, in: path, required: true, schema: { type: string } }
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "302":
          description: To the run's page in the dashboard.
          headers:
            Location: { required: true, schema: { type: string } }
        "404":
          description: A part of the path is empty.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }

components:
  securitySchemes:
    langfuseKey:
      type: http
      scheme: basic
      description: An API key as the password, which is Langfuse's secret key. The user, its public key, is ignored.
  responses:
    SpansRefused:
      description: As from `/v1/traces`.
      content:
        application/x-protobuf: {}
        application/json:
          schema: { $ref: "#/components/schemas/RpcStatus" }
  schemas:
    LangfuseScore:
      type: object
      description: It needs `traceId` or `sessionId`, and has the limits of any score. Other members, such as `metadata`, are not kept.
      required: [name, value]
      properties:
        id: { type: [string, "null"] }
        traceId: { type: [string, "null"] }
        observationId: { type: [string, "null"], description: A step of that trace. }
        sessionId: { type: [string, "null"], description: "A conversation, if there is no `traceId`." }
        name: { type: string }
        value: { type: [number, string, boolean] }
        dataType:
          enum: [NUMERIC, BOOLEAN, CATEGORICAL, TEXT, CORRECTION, "", null]
          description: A `TEXT` or `CORRECTION` becomes the category `text` or `correction`, with its value at the start of the comment.
        comment: { type: [string, "null"] }
        timestamp: { type: [string, "null"], description: "Such as `2026-06-05T12:00:00Z`." }
      examples:
        - { traceId: 4bf92f3577b34da6a3ce929d0e0e4736, name: thumbs, value: 1, dataType: BOOLEAN }
