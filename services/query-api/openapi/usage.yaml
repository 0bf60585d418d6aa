paths:
  /workflows/{traceId}/lanes:
    get:
      operationId: getWorkflowLanes
      tags: [Workflows]
      summary: Say which agent each span belongs to
      description: An event that is in no lane belongs to its session. A workflow of native events has no lanes.
      parameters:
        - $ref: "#/components/parameters/traceId"
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: A lane for each agent.
          headers: &lag
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema:
                type: object
                required: [trace_id, lanes]
                properties:
                  trace_id: { type: string }
                  lanes:
                    type: array
                    items:
                      type: object
                      required: [agent_id, name, event_ids]
                      properties:
                        agent_id: { type: string, description: The `session_id` of the agent's node in the workflow's tree. }
                        name: { type: string }
                        event_ids: { type: array, items: { type: string } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NoWorkflow" }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /workflows/{traceId}/calls/{eventId}:
    get:
      operationId: getCall
      tags: [Workflows]
      summary: Get one event's tokens, cost, messages and traceback
      description: A step's messages take in those of its end, of a second report of it, and of its last 500 log records.
      parameters:
        - $ref: "#/components/parameters/traceId"
        - name: eventId
          in: path
          required: true
          schema: { $ref: "#/components/schemas/Id" }
        - $ref: "#/components/parameters/id"
        - name: event_id
          in: query
          description: Replaces `eventId`, as `id` does `traceId`.
          schema: { type: string }
        - $ref: "#/components/parameters/eventSession"
      responses:
        "200":
          description: The call.
          headers: *lag
          content:
            application/json:
              schema:
                type: object
                required: [event_id, counted, messages]
                properties:
                  event_id: { type: string }
                  usage: { $ref: "#/components/schemas/Usage" }
                  counted: { type: boolean, description: Whether `usage` is in the totals. It is not if other spans report it too. }
                  traceback: { type: string, description: "The stack of its exception, from itself, its log records or a step that the error went up through." }
                  messages:
                    type: object
                    required: [input, output]
                    properties:
                      input: { type: array, items: { $ref: "#/components/schemas/CallMessage" } }
                      output: { type: array, items: { $ref: "#/components/schemas/CallMessage" } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404":
          description: The caller sees no such trace, or it has no such event.
          content:
            application/json:
              schema:
                type: object
                required: [error, trace_id]
                properties:
                  error: { enum: [Workflow not found, Event not found] }
                  trace_id: { type: string }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  schemas:
    UpToDate:
      type: boolean
      description: False while some runs are still to be read again, as after an upgrade or a deletion.
    ModelUsage:
      type: object
      required: [model, calls, input_tokens, output_tokens, total_tokens, cost_usd, unpriced_calls]
      properties: &tokens
        <<: &total
          calls: { $ref: "#/components/schemas/Count" }
          input_tokens: { type: integer, description: Cached tokens included. }
          output_tokens: { type: integer, description: Reasoning included. }
          total_tokens: { type: integer, description: Input and output. }
          cache_read_tokens: { $ref: "#/components/schemas/Count" }
          cache_write_tokens: { $ref: "#/components/schemas/Count" }
          reasoning_tokens: { $ref: "#/components/schemas/Count" }
          cost_usd: { type: [number, "null"], description: Without the unpriced calls. It is null if no call has a price. }
          unpriced_calls: { type: integer, minimum: 0, description: Calls that came without a cost and whose model has no price. }
        model: { type: [string, "null"], description: Only in `models`. It is null for calls that name none. }
    StepUsage:
      type: object
      description: The tokens and cost that count towards the run's.
      required: [calls, input_tokens, output_tokens, total_tokens, cost_usd, unpriced_calls]
      properties: *tokens
    Usage:
      type: object
      description: Tokens and cost, each call counted once. It is left out where nothing reported any.
      required: [calls, input_tokens, output_tokens, total_tokens, cost_usd, unpriced_calls, models, prices_date]
      properties:
        <<: *tokens
        models: { type: array, items: { $ref: "#/components/schemas/ModelUsage" } }
        prices_date: { type: string, format: date, description: When the prices were checked. Each call has the price of its own day. }
    UsageTotal:
      type: object
      required: [calls, input_tokens, output_tokens, total_tokens, cost_usd, unpriced_calls]
      properties: *total

    UsageGroup:
      type: object
      required: [key, href, calls, input_tokens, output_tokens, total_tokens, cost_usd, unpriced_calls]
      properties:
        <<: *total
        key: { $ref: "#/components/schemas/ReportKey" }
        href: { $ref: "#/components/schemas/ReportHref" }

    UsageDay:
      type: object
      required: [date, href, calls, input_tokens, output_tokens, total_tokens, cost_usd, unpriced_calls, models]
      properties:
        <<: *total
        date: { type: string }
        href: { $ref: "#/components/schemas/ReportHref" }
        models: { type: array, items: { $ref: "#/components/schemas/ModelUsage" } }

    CallMessage:
      type: object
      required: [role, text]
      properties: &message
        role: { type: string, description: "`system`, `user`, `assistant`, `tool`, or a sender's own." }
        text: { type: string }
        thinking: { type: string, description: What a model thought before it answered. }
        images: { type: array, items: { type: string }, description: "Data URLs of the inline PNG, JPEG, GIF and WebP images that were kept whole." }
        tool_call_id: { type: string, description: The call that the message answers. }
        tool_name: { type: string, description: The tool of that call. }
        tool_calls:
          type: array
          items:
            type: object
            required: [name, arguments]
            properties:
              id: { type: string }
              name: { type: string }
              arguments: { type: string }

    TranscriptMessage:
      type: object
      required: [role, text]
      properties:
        <<: *message
        error: { type: string, description: Why the tool failed. }
        step_id: { type: string, description: The step that it was read from. }
        agent: { type: string }
