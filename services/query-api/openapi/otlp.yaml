paths:
  /v1/traces:
    post:
      operationId: exportTraces
      parameters: [{ $ref: "#/components/parameters/import" }]
      tags: [OpenTelemetry]
      summary: Send spans
      description: |
        OTLP over HTTP, up to 256 MiB once decompressed. Each span becomes one event, and sending it again is always safe.
        The answer is in the request's encoding. A body of any type but protobuf is read as JSON.
      security: [{ apiKey: [] }, { apiKeyHeader: [] }, { codonApiKey: [] }]
      requestBody:
        description: An `ExportTraceServiceRequest`. An empty body has no spans.
        content:
          application/x-protobuf: {}
          application/json:
            schema:
              type: object
              properties:
                resourceSpans: { type: [array, "null"], items: { type: object } }
            example:
              resourceSpans:
                - scopeSpans:
                    - spans:
                        - traceId: 5b8efff798038103d269b633813fc60c
                          spanId: eee19b7ec3c1b174
                          name: plan
                          startTimeUnixNano: "1780660800000000000"
                          endTimeUnixNano: "1780660801250000000"
      responses:
        "200": { $ref: "#/components/responses/SpansTaken" }
        "400":
          description: The body cannot be decoded, or has unknown members and no spans.
          content: &status
            application/x-protobuf: {}
            application/json:
              schema: { $ref: "#/components/schemas/RpcStatus" }
        "401": &unauthenticated
          description: The key is missing, unknown or revoked.
          content: *status
        "403": &forbidden
          description: The key lacks the `write` scope, or requires signatures.
          content: *status
        "413": &tooLarge
          description: The body is over 256 MiB, or repeating its resources for each span or record would add as much.
          content: *status
        "415": &encoding
          description: The `Content-Encoding` is not gzip, zstd, deflate or br.
          content: *status
        "429": &overLimit
          description: The key is over its rate limit, or its project over its rate or quota.
          headers:
            Retry-After: { $ref: "#/components/headers/RetryAfter" }
          content: *status
        "503": &unavailable
          description: The server is overloaded, or something it needs is down. Send the whole request again.
          headers:
            Retry-After: { $ref: "#/components/headers/RetryAfter" }
          content: *status

  /v1/logs:
    post:
      operationId: exportLogs
      parameters: [{ $ref: "#/components/parameters/import" }]
      tags: [OpenTelemetry]
      summary: Send log records
      description: |
        As `/v1/traces`, with its limits and guarantees. Each record becomes one event of the schema `aep.log/1`. That goes in the
        session of its trace, or of Claude Code's prompt or Codex's conversation, or else in `logs:<service>:<date>`.
      security: [{ apiKey: [] }, { apiKeyHeader: [] }, { codonApiKey: [] }]
      requestBody:
        description: An `ExportLogsServiceRequest`. An empty body has no records.
        content:
          application/x-protobuf: {}
          application/json:
            schema:
              type: object
              properties:
                resourceLogs: { type: [array, "null"], items: { type: object } }
            example:
              resourceLogs:
                - scopeLogs:
                    - logRecords:
                        - traceId: 5b8efff798038103d269b633813fc60c
                          spanId: eee19b7ec3c1b174
                          timeUnixNano: "1780660801000000000"
                          body: { stringValue: The plan has three steps. }
      responses:
        "200":
          description: Every record is durable, except those that `partialSuccess` counts, which redaction took past the size limit. Its message also says if records were cut to fit.
          content:
            application/x-protobuf: {}
            application/json:
              schema:
                type: object
                properties:
                  partialSuccess:
                    type: object
                    required: [errorMessage]
                    properties:
                      rejectedLogRecords: { type: string, pattern: '^\d+$' }
                      errorMessage: { type: string }
        "400":
          description: The body cannot be decoded, or has unknown members and no records.
          content: *status
        "401": *unauthenticated
        "403": *forbidden
        "413": *tooLarge
        "415": *encoding
        "429": *overLimit
        "503": *unavailable

  /v1/metrics:
    get:
      operationId: getMetricsV1
      tags: [Activity]
      summary: Count events, sessions and workflows, as /metrics does
      description: It has nothing to do with OTLP, whose POST only shares its path.
      parameters:
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
      responses:
        "200":
          description: The counts of the tenants in view.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Metrics" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }
    post:
      operationId: discardMetrics
      tags: [OpenTelemetry]
      summary: Send metrics, which are not kept
      description: The body is discarded unread. The route is there so that an SDK that sends every signal to one endpoint reports no error.
      security: [{ apiKey: [] }, { apiKeyHeader: [] }, { codonApiKey: [] }]
      requestBody:
        description: An `ExportMetricsServiceRequest`.
        content:
          application/x-protobuf: {}
          application/json:
            schema: {}
            example: { resourceMetrics: [] }
      responses:
        "200":
          description: An empty `ExportMetricsServiceResponse`.
          content:
            application/x-protobuf: {}
            application/json:
              schema: { type: object }
        "400":
          description: The body broke off.
          content: *status
        "401": *unauthenticated
        "403":
          description: The key lacks the `write` scope.
          content: *status
        "413":
          description: The body is over 256 MiB.
          content: *status
        "503": *unavailable

  /api/v1/auth/validate:
    get:
      operationId: getCodonOrganization
      tags: [OpenTelemetry]
      summary: Look up a key's organisation
      description: What Codon's SDK asks at `CODON_ORG_LOOKUP_URL`.
      security: [{ codonApiKey: [] }, { apiKey: [] }, { apiKeyHeader: [] }]
      responses:
        "200":
          description: The key may write.
          content:
            application/json:
              schema:
                type: object
                required: [metadata]
                properties:
                  metadata:
                    type: object
                    required: [organization_id, namespace]
                    properties:
                      organization_id: { type: string, description: "`ORG_` and the key's tenant." }
                      namespace: { type: string, description: The key's tenant. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/ReadOnlyKey" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  securitySchemes:
    codonApiKey:
      type: apiKey
      in: header
      name: X-Codon-Api-Key
      description: An API key, as Codon's SDK sends it.
  responses:
    SpansTaken:
      description: Every span is durable, except those that `partialSuccess` counts, which have no usable id. Its message also says if spans were cut to fit.
      content:
        application/x-protobuf: {}
        application/json:
          schema:
            type: object
            properties:
              partialSuccess:
                type: object
                required: [errorMessage]
                properties:
                  rejectedSpans: { type: string, pattern: '^\d+$' }
                  errorMessage: { type: string }
  schemas:
    RpcStatus:
      type: object
      description: A `google.rpc.Status`.
      required: [code, message]
      properties:
        code: { type: integer }
        message: { type: string }
        details: { type: array, items: { type: object }, description: "A `RetryInfo`, where the request may be sent again." }
