paths:
  /auth/sign-in:
    get:
      operationId: signIn
      tags: [Dashboard]
      summary: Send a browser to the sign-in provider
      security: []
      parameters:
        - { name: view, in: query, description: "The view to come back to, such as `#/workflows`.", schema: { type: string } }
        - { name: again, in: query, description: "`true` has the provider ask who is there, even if it knows.", schema: { type: string } }
      responses:
        "302": { description: "To the provider, or to the dashboard if the provider cannot be reached." }
        "404": { $ref: "#/components/responses/Absent" }

  /auth/callback:
    get:
      operationId: finishSignIn
      tags: [Dashboard]
      summary: Take a browser back from the provider
      description: Register this route with the provider as the redirect URI.
      security: []
      parameters:
        - { name: state, in: query, description: Names the attempt that this ends., schema: { type: string } }
        - { name: code, in: query, description: The provider's authorization code., schema: { type: string } }
        - { name: error, in: query, description: Why the provider gave no code., schema: { type: string } }
        - { name: error_description, in: query, schema: { type: string } }
      responses:
        "302": { description: "To the dashboard, with the session's cookie or with a `problem` in the query." }
        "404": { $ref: "#/components/responses/Absent" }

  /auth/owner:
    post:
      operationId: signInAsOwner
      tags: [Dashboard]
      summary: Sign in by the link that `aep dev` prints
      security: [{ ownerLink: [] }]
      responses:
        "204": { description: The session's cookie is set. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/Absent" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /auth/sign-out:
    post:
      operationId: signOut
      tags: [Dashboard]
      summary: End the browser's session, if it has one
      security: []
      responses:
        "204": { description: "It ends on every pod within 1 s, with its streams." }
        "403": { $ref: "#/components/responses/NeedsRole" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /admin/members:
    get:
      operationId: listMembers
      tags: [Admin]
      security: &admins [{ adminToken: [] }, { signIn: [] }]
      summary: List who has a role
      responses:
        "200":
          description: The members, and the groups of `OIDC_GROUP_ROLES`.
          content:
            application/json:
              schema:
                type: object
                required: [members, groups]
                properties:
                  members: { type: array, items: { $ref: "#/components/schemas/TenantMember" } }
                  groups:
                    type: array
                    items:
                      type: object
                      required: [group, tenantId, role]
                      properties:
                        group: { type: string }
                        tenantId: { type: [string, "null"], description: Null for all tenants. }
                        role: { $ref: "#/components/schemas/PersonRole" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }
    post:
      operationId: setMember
      tags: [Admin]
      security: *admins
      summary: Add a member, or change their role
      description: Every pod follows within 1 s.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [tenantId, email, role]
              additionalProperties: false
              properties:
                tenantId: { $ref: "#/components/schemas/TenantName" }
                email: { type: string, maxLength: 256, description: As the provider gives it. Case does not matter in ASCII letters. }
                role: { $ref: "#/components/schemas/PersonRole" }
              examples:
                - { tenantId: acme, email: ada@example.com, role: editor }
      responses:
        "200": { $ref: "#/components/responses/TenantMember" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "409":
          description: The tenant has 1,000 members already.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Error" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /admin/members/{id}:
    delete:
      operationId: removeMember
      tags: [Admin]
      security: *admins
      summary: Remove a member
      description: Their streams of the tenant end within 1 s, unless a group gives them a role too. Keys and webhooks that they made stay.
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      responses:
        "200": { $ref: "#/components/responses/TenantMember" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/Absent" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /admin/changes:
    get:
      operationId: listChanges
      tags: [Admin]
      security: *admins
      summary: List who changed which setting
      parameters:
        - { name: tenant, in: query, description: Only this tenant's., schema: { type: string } }
        - $ref: "#/components/parameters/cursor"
        - $ref: "#/components/parameters/listLimit"
      responses:
        "200":
          description: The changes, newest first.
          content:
            application/json:
              schema:
                type: object
                required: [changes, next_cursor]
                properties:
                  changes:
                    type: array
                    items:
                      type: object
                      required: [at, tenantId, author, authorKind, action, subject, detail]
                      properties:
                        at: { $ref: "#/components/schemas/ServerTime" }
                        tenantId: { type: string }
                        author: { type: string, description: "A person's e-mail address, or a key's label." }
                        authorKind: { type: string, enum: [person, owner, api_key, admin_token] }
                        action: { type: string, examples: [key.revoked] }
                        subject: { type: string, description: The id of what was changed. }
                        detail: { type: string, description: A few words for a person to read. }
                  next_cursor: { $ref: "#/components/schemas/Cursor" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  securitySchemes:
    signIn:
      type: apiKey
      in: cookie
      name: aep_session
      description: The cookie of a person who has signed in to the dashboard. Their role in a tenant decides what they may do there. Over HTTPS its name starts with `__Host-`.
    ownerLink:
      type: http
      scheme: bearer
      description: The code in the link that `aep dev` printed when it last started.
  parameters:
    editedTenant:
      name: tenant
      in: query
      description: The tenant to change. The admin token needs it, and so does a person with several. It has no effect with an API key.
      schema: { type: string }
  responses:
    NeedsRole:
      description: The person lacks the role in the tenant, or another site sent the request.
      content:
        application/json:
          schema: { $ref: "#/components/schemas/Error" }
    TenantMember:
      description: The member.
      content:
        application/json:
          schema:
            type: object
            required: [member]
            properties:
              member: { $ref: "#/components/schemas/TenantMember" }
  schemas:
    PersonRole: { type: string, enum: [viewer, editor, admin] }
    TenantMember:
      type: object
      required: [id, tenantId, email, role, addedAt]
      properties:
        id: { type: string, format: uuid }
        tenantId: { type: string }
        email: { type: string }
        role: { $ref: "#/components/schemas/PersonRole" }
        addedAt: { $ref: "#/components/schemas/ServerTime" }
    Person:
      type: object
      required: [name, role_in_all_tenants, tenants]
      properties:
        name: { type: string, description: "Their e-mail address, or the provider's id for them if it vouches for none." }
        role_in_all_tenants: { type: string, enum: [none, viewer, editor, admin] }
        tenants:
          type: array
          items:
            type: object
            required: [tenant_id, role]
            properties:
              tenant_id: { type: string }
              role: { $ref: "#/components/schemas/PersonRole" }
    WaysIn:
      type: object
      required: [owner_link]
      properties:
        sign_in_url: { type: string, description: "Where to send a browser, if the server has a provider." }
        owner_link: { type: boolean, description: Whether the server printed a link that signs its owner in. }
