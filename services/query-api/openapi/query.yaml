paths:
  /query:
    post:
      operationId: query
      tags: [Analytics]
      summary: Count runs, steps, scores or policy blocks, by any fields and by time
      description: |
        It only reads, so a key with the `read` scope may call it. Windows and buckets are exact. A query that takes more
        than 15 s, or has too many groups to hold, gets a 400 that says so.
      parameters:
        - name: format
          in: query
          description: "`Accept: text/csv` and the body's `format` do the same."
          schema: { type: string, examples: [json, csv] }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Query" }
            example: { of: steps, measures: [cost_usd, count], group_by: [model], since: "2026-06-01", bucket: day, time_zone: Europe/Berlin }
      responses:
        "200":
          description: A row for each group that has anything. With no `group_by` and no `bucket` there is always one.
          headers:
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema:
                type: object
                required: [columns, rows, truncated, up_to_date]
                properties:
                  columns: { type: array, items: { type: string }, description: "The keys of each row: the bucket, the fields and the measures." }
                  rows:
                    type: array
                    items:
                      type: object
                      description: A bucket is the time at which it begins, in the zone. A field is text and a measure a number, or null for none.
                      additionalProperties: { type: [string, number, "null"] }
                  truncated: { type: boolean, description: There are more rows than the limit. }
                  up_to_date: { $ref: "#/components/schemas/UpToDate" }
            text/csv:
              schema: { type: string }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "413": { $ref: "#/components/responses/AdminBodyTooLarge" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  schemas:
    Query:
      type: object
      additionalProperties: false
      properties:
        of:
          type: [string, "null"]
          default: workflows
          description: |
            - `workflows`: runs, by the time of their start.
            - `steps`: the model calls, tool calls and tasks that have ended, by the time of their end.
            - `scores` and `blocks` (of policies), by their own time.
        measures:
          type: [array, string, "null"]
          items: { type: string }
          maxItems: 32
          default: [count]
          description: |
            - All: `count`.
            - Workflows and steps: `failed_count`, `failure_rate` (from 0 to 1), `error_count`; `cost_usd`, `total_tokens`, `input_tokens`, `output_tokens`,
              `cache_read_tokens`, `cache_write_tokens`, `reasoning_tokens`, `calls`, `unpriced_calls`; and `duration_ms_` or `first_token_ms_` followed by
              `p50`, `p90`, `p95`, `p99`, `min`, `max` (each to within 1%) or `mean`. Of steps, `error_count` is `failed_count`.
            - Workflows: `event_count`.
            - Scores: `mean`, `min` and `max` of those that are numbers, with true as 1.
        group_by:
          type: [array, string, "null"]
          items: { type: string }
          maxItems: 6
          description: |
            - All, from the run: `environment`, `release`, `user_id`, `conversation_id`, `tag`, `source`, `trace_id`, `tenant_id`.
            - Workflows: `name`, `status`, `agent`, `model`, `tool`, `failure`. A run counts for each value that it has, but its tokens are divided among its agents and models.
            - Steps: their own `name`, `kind`, `status`, `agent`, `model`, `tool`, `operation`, `failure`.
            - Scores: their own `name` and `label`; the run's `agent`, `model`, `tool`, `failure`.
            - Blocks: `policy`, `action_blocked`, `blocked_source`.
            - All but workflows: `workflow_name`, `workflow_status`.

            By `model`, `tool`, `failure` or `user_id`, only what has one is counted. `failure` brings the column `failure_message`.
            A unit of time, such as `day`, stands for `bucket` and names its column.
        filters:
          oneOf: [{ $ref: "#/components/schemas/Filter" }, { type: "null" }]
        only:
          type: [object, "null"]
          additionalProperties: { type: [string, "null"] }
          maxProperties: 6
          description: 'Keeps what has these values of fields, as `{"tool": "search"}` does the calls to that tool. `filters` would keep every step of the runs that called it.'
        since: { type: [string, "null"], description: "A time, or a date. Without a zone it is in `time_zone`." }
        until: { type: [string, "null"], description: As `since`. It is just outside the window. }
        bucket: { type: [string, "null"], description: "`minute`, `hour`, `day`, `week` (from Monday), `month`, or whole minutes that divide a day, such as `15m` or `6h`." }
        time_zone: { type: [string, "null"], default: UTC, description: An IANA name. }
        order_by: { type: [string, "null"], description: "One of the columns. By default it is the bucket, or else the first measure." }
        order: { type: [string, "null"], description: "`asc` or `desc`. By default a measure goes down, and the rest go up." }
        limit: { type: [integer, "null"], minimum: 0, maximum: 10000, default: 1000 }
        format: { type: [string, "null"], default: json, description: "`json` or `csv`." }
