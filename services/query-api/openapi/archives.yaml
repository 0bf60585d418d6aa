paths:
  /export:
    get:
      operationId: exportTenant
      tags: [Sessions]
      summary: Download all of a tenant's events
      description: |
        Session by session, or with a filter run by run, each in the order of its timeline. The window goes by the events' own `time`.
        A caller who sees all tenants must choose one. If the export fails midway, the connection is broken.
      parameters:
        - name: format
          in: query
          schema: { type: string, enum: [jsonl, csv, parquet], default: jsonl }
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
      responses:
        "200":
          description: The events.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
            Content-Disposition:
              required: true
              description: An attachment named `aep-events-<tenant>-<time>.v1.<format>`, where 1 is the version of the format.
              schema: { type: string }
          content:
            application/x-ndjson:
              schema: { type: string, description: "One event a line, as it is stored." }
            text/csv:
              schema: { type: string, description: "A column for each field of the envelope, and `event` with the whole." }
            application/vnd.apache.parquet:
              schema: { type: string, description: The same columns as CSV. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /sessions/{sessionId}/audit-bundle:
    get:
      operationId: getSessionAuditBundle
      tags: [Sessions]
      summary: Download a session's events, signed
      description: It answers 503 unless the server has `AUDIT_SIGNING_SECRET`.
      parameters:
        - $ref: "#/components/parameters/sessionId"
        - $ref: "#/components/parameters/bundleFormat"
        - $ref: "#/components/parameters/id"
      responses:
        "200": { $ref: "#/components/responses/AuditBundle" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoSession" }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /workflows/{traceId}/audit-bundle:
    get:
      operationId: getWorkflowAuditBundle
      tags: [Workflows]
      summary: Download a workflow's events, signed
      description: It answers 503 unless the server has `AUDIT_SIGNING_SECRET`.
      parameters:
        - $ref: "#/components/parameters/traceId"
        - $ref: "#/components/parameters/bundleFormat"
        - $ref: "#/components/parameters/id"
      responses:
        "200": { $ref: "#/components/responses/AuditBundle" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoWorkflow" }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  parameters:
    bundleFormat:
      name: format
      in: query
      description: There is no PDF form.
      schema: { type: string, enum: [json], default: json }

  responses:
    AuditBundle:
      description: The events in order of time, and a signed manifest. `aep audit verify` checks it.
      headers:
        X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
        Content-Disposition:
          required: true
          description: An attachment named `<id>-audit-bundle.json`.
          schema: { type: string }
      content:
        application/json:
          schema:
            type: object
            required: [aep_audit_version, events, manifest, signature]
            properties:
              aep_audit_version: { const: "0.1.0" }
              events: { type: array, items: { $ref: "#/components/schemas/Event" } }
              manifest: { $ref: "#/components/schemas/AuditManifest" }
              signature:
                type: object
                required: [alg, value]
                properties:
                  alg: { const: hmac-sha256 }
                  value: { type: string, description: "Base64, over the manifest's canonical text." }

  schemas:
    AuditManifest:
      type: object
      required: [aep_audit_version, tenant_id, scope, exported_at, event_count, time_range, per_event_signatures, content_digest, content_digest_alg]
      properties:
        aep_audit_version: { const: "0.1.0" }
        tenant_id: { type: string }
        scope:
          type: object
          properties:
            session_id: { type: string }
            trace_id: { type: string, description: "For a session, that of its earliest event." }
        exported_at: { $ref: "#/components/schemas/ServerTime" }
        event_count: { $ref: "#/components/schemas/Count" }
        time_range:
          type: object
          required: [first, last]
          properties:
            first: { type: [string, "null"] }
            last: { type: [string, "null"] }
        per_event_signatures:
          type: object
          required: [present, total]
          properties:
            present: { $ref: "#/components/schemas/Count" }
            total: { $ref: "#/components/schemas/Count" }
        content_digest: { type: string, description: "Hex, over the events' v2 canonical texts joined by line feeds." }
        content_digest_alg: { const: sha256 }
