paths:
  /v1/traces:
    post:
      operationId: exportTraces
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
        "200":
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
        "400":
          description: The body cannot be decoded, or has unknown members and no spans.
          content: &status
            application/x-protobuf: {}
            application/json:
              schema: { $ref: "#/components/schemas/RpcStatus" }
        "401":
          description: The key is missing, unknown or revoked.
          content: *status
        "403":
          description: The key lacks the `write` scope, or requires signatures.
          content: *status
        "413":
          description: The body is over 256 MiB, or repeating its resources for each span would add as much.
          content: *status
        "415":
          description: The `Content-Encoding` is not gzip, zstd, deflate or br.
          content: *status
        "429":
          description: The key is over its rate limit, or its project over its rate or quota.
          headers:
            Retry-After: { $ref: "#/components/headers/RetryAfter" }
          content: *status
        "503":
          description: The server is overloaded, or something it needs is down. Send the whole request again.
          headers:
            Retry-After: { $ref: "#/components/headers/RetryAfter" }
          content: *status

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
  schemas:
    RpcStatus:
      type: object
      description: A `google.rpc.Status`.
      required: [code, message]
      properties:
        code: { type: integer }
        message: { type: string }
        details: { type: array, items: { type: object }, description: "A `RetryInfo`, where the request may be sent again." }
