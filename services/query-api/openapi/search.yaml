paths:
  /search:
    get:
      operationId: search
      tags: [Sessions]
      summary: Search across sessions
      description: |
        Finds the events that pass every filter, newest arrival first. A window selects by the event's own `time`.
        `source` and `tool` are the event's own; the other filters choose the runs to look in.
        A search looks for about a second. If that ends the page, `partial` is true and `next_cursor` goes on from there.
      parameters:
        - $ref: "#/components/parameters/q"
        - { name: type, in: query, schema: { $ref: "#/components/schemas/EventType" } }
        - $ref: "#/components/parameters/source"
        - { name: tool, in: query, description: "`payload.tool_name`, or else `payload.tool`.", schema: { type: string } }
        - name: label
          in: query
          description: A label, as `name=value`. Repeat it to ask for several.
          schema: { type: array, items: { type: string, pattern: "=" } }
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - { name: preview, in: query, description: "Cut large events down, as an outline does.", schema: { type: boolean } }
        - $ref: "#/components/parameters/listLimit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of results.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema:
                type: object
                required: [results, next_cursor, partial, scanned]
                properties:
                  results:
                    type: array
                    items:
                      type: object
                      required: [tenant_id, received_at, match, match_at, event]
                      properties:
                        tenant_id: { type: string }
                        received_at: { $ref: "#/components/schemas/ServerTime" }
                        match: { type: [string, "null"], description: "The decoded text around the first hit, on one line. Null without `q`." }
                        match_at:
                          type: [object, "null"]
                          required: [field, start, end]
                          properties:
                            field: { type: string, description: "The path in the event, such as `payload.error`." }
                            start: { type: integer, description: "Where the hit begins in `match`, in Unicode code points." }
                            end: { type: integer }
                        event: { $ref: "#/components/schemas/Event" }
                  next_cursor: { $ref: "#/components/schemas/Cursor" }
                  partial: { type: boolean, description: "The time ran out, so this page may be short or empty." }
                  scanned: { type: integer, description: Events looked at for this page. }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }
