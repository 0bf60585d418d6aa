paths:
  /health:
    get:
      operationId: getHealth
      tags: [Operations]
      security: []
      summary: Check Postgres, Kafka and Redis
      responses:
        "200":
          description: All answer.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Health" }
        "503":
          description: One does not, or Redis refuses a command. The process may still be able to do its job.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Health" }

  /ready:
    get:
      operationId: getReadiness
      tags: [Operations]
      security: []
      summary: Readiness probe
      responses:
        "200":
          description: The process can do its job.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Readiness" }
        "503":
          description: It cannot yet.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Readiness" }

  /livez:
    get:
      operationId: getLiveness
      tags: [Operations]
      security: []
      summary: Liveness probe
      responses:
        "200":
          description: The process is serving. Nothing else is checked.
          content:
            application/json:
              schema:
                type: object
                required: [ok]
                properties:
                  ok: { const: true }

  /metrics/prometheus:
    get:
      operationId: getPrometheusMetrics
      tags: [Operations]
      security: [{ metricsToken: [] }]
      summary: Metrics of this process
      responses:
        "200":
          description: The Prometheus text format.
          content:
            text/plain:
              schema: { type: string }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /openapi.json:
    get:
      operationId: getOpenAPI
      tags: [Operations]
      security: []
      summary: This document
      responses:
        "200":
          description: OpenAPI 3.1.
          content:
            application/json:
              schema: { type: object }

  /docs:
    get:
      operationId: getDocs
      tags: [Operations]
      security: []
      summary: This document as an interactive page
      responses:
        "200":
          description: The page.
          content:
            text/html:
              schema: { type: string }

  /docs/{asset}:
    get:
      operationId: getDocsAsset
      tags: [Operations]
      security: []
      summary: A script or style sheet of that page
      parameters:
        - { name: asset, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: The file.
          content:
            application/javascript: {}
            text/css: {}
            image/png: {}
        "404":
          description: The page has no such file.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }

components:
  schemas:
    Checks:
      type: object
      additionalProperties: { type: string, enum: [ok, error] }
      examples:
        - { db: ok, kafka: ok, redis: ok }
    Health:
      type: object
      required: [ok, service, version, checks]
      properties:
        ok: { type: boolean }
        service: { type: string }
        version: { type: string }
        checks: { $ref: "#/components/schemas/Checks" }
        remedies:
          description: What to do, for each failed check whose cause is known.
          type: object
          additionalProperties: { type: string }
    Readiness:
      type: object
      required: [ready, checks]
      properties:
        ready: { type: boolean }
        checks: { $ref: "#/components/schemas/Checks" }
