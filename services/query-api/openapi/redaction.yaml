paths:
  /admin/redaction:
    get:
      operationId: listRedaction
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: List the projects and tenants that have redaction rules
      responses:
        "200":
          description: Every set of rules, by tenant and then project.
          content:
            application/json:
              schema:
                type: object
                required: [ruleSets]
                properties:
                  ruleSets:
                    type: array
                    items:
                      type: object
                      required: [projectId, tenantId, rules, etag]
                      properties:
                        projectId: { type: string }
                        tenantId: { type: string }
                        rules: { $ref: "#/components/schemas/RedactionRules" }
                        etag: { type: string, description: "For `If-Match`, quotes included." }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /admin/projects/{id}/redaction:
    get:
      operationId: getRedaction
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: Read a project's redaction rules
      parameters:
        - &id { name: id, in: path, required: true, schema: { type: string } }
        - &tenant
          name: tenant
          in: query
          description: Required for the project `default`, which has rules for each tenant.
          schema: { type: string }
      responses:
        "200": { $ref: "#/components/responses/RedactionRules" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoProject" }
        "503": { $ref: "#/components/responses/Unavailable" }
    put:
      operationId: setRedaction
      tags: [Admin]
      security: [{ adminToken: [] }, { signIn: [] }]
      summary: Replace a project's redaction rules
      description: "`{}` removes them. Every pod follows within 1 s. Events that were taken before are not changed."
      parameters:
        - *id
        - *tenant
        - name: If-Match
          in: header
          description: The `ETag` of the rules that you read. They are replaced only if they are still those.
          schema: { type: string }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/RedactionRules" }
      responses:
        "200": { $ref: "#/components/responses/RedactionRules" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoProject" }
        "412":
          description: The rules are no longer those of `If-Match`. Nothing was changed.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  responses:
    RedactionRules:
      description: The rules.
      headers:
        ETag: { required: true, description: 'It is `"none"` while there are no rules.', schema: { type: string } }
      content:
        application/json:
          schema: { $ref: "#/components/schemas/RedactionRules" }

  schemas:
    RedactionRules:
      type: object
      additionalProperties: false
      properties:
        fields:
          type: [array, "null"]
          maxItems: 64
          description: Names joined by dots, matched at any depth. `*` is any text.
          items: { type: string, maxLength: 128 }
        patterns:
          type: [array, "null"]
          maxItems: 32
          items:
            type: object
            required: [name, regex]
            additionalProperties: false
            properties:
              name: { type: string, pattern: '^[A-Za-z0-9_.-]{1,64}$' }
              regex: { type: string, maxLength: 1024, description: "RE2. If it has a group named `secret`, only that is replaced." }
        presets:
          type: [array, "null"]
          description: "`credentials` is all the others."
          items:
            enum: [credentials, aep, aws, basic, bearer, github, gitlab, google, jwt, model_keys, private_key, secret_fields, slack, stripe, url]
      examples:
        - { presets: [credentials], fields: ["ai.request.headers.*"] }
