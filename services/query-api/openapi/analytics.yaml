paths:
  /analytics/performance:
    get:
      operationId: getPerformance
      tags: [Analytics]
      summary: Say how long calls and tasks take
      description: |
        An operation is an end event with the start that caused it, or a span of a tool, model or agent.
        It counts in the hour in which it ended. The window is widened to whole hours.
      parameters:
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/filter"
        - name: limit
          in: query
          description: Items in `slowest` and `by_session`.
          schema: { type: integer, minimum: 1, maximum: 1000, default: 20 }
        - $ref: "#/components/parameters/reportFormat"
      responses:
        "200":
          description: The report. As CSV it is `slowest`.
          headers:
            X-AEP-Covered: &covered { description: "For CSV, the time that it really covers, as `since/until` with `..` for an open end.", schema: { type: string } }
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/PerformanceReport" }
            text/csv:
              schema: { type: string }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /analytics/policy-blocked:
    get:
      operationId: getPolicyBlocked
      tags: [Analytics]
      summary: Say what policies have blocked
      description: |
        Counts `policy.blocked` events. The window is widened to whole hours.
      parameters:
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/filter"
        - name: limit
          in: query
          description: Items in `recent`.
          schema: { type: integer, minimum: 1, maximum: 1000, default: 20 }
        - $ref: "#/components/parameters/reportFormat"
      responses:
        "200":
          description: The report. As CSV it is `recent`.
          headers:
            X-AEP-Covered: *covered
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/BlocksReport" }
            text/csv:
              schema: { type: string }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /analytics/anomalies:
    get:
      operationId: getAnomalies
      tags: [Analytics]
      summary: Find workflows that stand out
      description: |
        Compares the workflows that started in the window, each as a whole. A score is (value - median) / scale.
      parameters:
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/filter"
        - name: limit
          in: query
          description: Items in `anomalies`.
          schema: { type: integer, minimum: 1, maximum: 1000, default: 50 }
        - name: threshold
          in: query
          description: The lowest score that is flagged.
          schema: { type: number, exclusiveMinimum: 0, maximum: 1000000, default: 3.5 }
        - $ref: "#/components/parameters/reportFormat"
      responses:
        "200":
          description: The report. As CSV it is `anomalies`.
          headers:
            X-AEP-Covered: *covered
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/AnomaliesReport" }
            text/csv:
              schema: { type: string }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /analytics/usage:
    get:
      operationId: getUsage
      tags: [Analytics]
      summary: Sum tokens and cost by model, agent and day
      description: |
        Each call is counted once, at the price of its own day. The window is widened to whole hours.
      parameters:
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/reportFormat"
      responses:
        "200":
          description: The report. As CSV it has a row for each model, agent and day.
          headers:
            X-AEP-Covered: *covered
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/UsageReport" }
            text/csv:
              schema: { type: string }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  parameters:
    reportFormat:
      name: format
      in: query
      schema: { type: string, enum: [json, csv], default: json }
  schemas:
    ReportWindow:
      type: object
      required: [since, until]
      properties:
        since: { type: [string, "null"] }
        until: { type: [string, "null"] }
    ReportKey:
      type: string
      description: It is `(unspecified)` for events that have no value. A list has the 1,000 largest groups, largest first.
    ReportHref:
      type: string
      description: The route that has the runs behind the group.
      examples: ["/workflows?tool=web.search"]
    OperationStats:
      type: [object, "null"]
      description: Milliseconds. Counts and the mean are exact, and the rest are by nearest rank to within `percentile_error`.
      required: [count, p50, p95, p99, min, max, mean, failures]
      properties: &stats
        count: { $ref: "#/components/schemas/Count" }
        p50: { type: number }
        p95: { type: number }
        p99: { type: number }
        min: { type: number }
        max: { type: number }
        mean: { type: number }
        failures: { $ref: "#/components/schemas/Count" }
    OperationGroup:
      type: object
      required: [key, href, count, p50, p95, p99, min, max, mean, failures]
      properties:
        <<: *stats
        key: { $ref: "#/components/schemas/ReportKey" }
        href: { $ref: "#/components/schemas/ReportHref" }
        tenant_id: { type: string, description: Only in `by_session`. }
    TimedOperation:
      type: object
      required: [kind, op_type, name, source, session_id, trace_id, status, duration_ms, started_at, ended_at, id, agent, tenant_id]
      properties:
        kind: { type: string, enum: [tool, model, task] }
        op_type: { type: string, examples: ["tool.called→tool.result"] }
        name: { type: [string, "null"] }
        source: { type: string }
        session_id: { type: string }
        trace_id: { type: string }
        status: { type: string, enum: [completed, failed] }
        duration_ms: { type: number }
        started_at: { type: string }
        ended_at: { type: string }
        id: { type: string, description: That of its last event. }
        agent: { type: string }
        tenant_id: { type: string }
    PerformanceReport:
      type: object
      required:
        [total_operations, unmatched_ends, untimed_operations, overall, by_tool, by_model, by_agent, by_session, by_operation, slowest,
         percentile_error, up_to_date, covered, generated_at, window]
      properties:
        <<: &report
          up_to_date: { $ref: "#/components/schemas/UpToDate" }
          covered: { $ref: "#/components/schemas/ReportWindow", description: The time that the report really covers. }
          generated_at: { $ref: "#/components/schemas/ServerTime" }
          window: { $ref: "#/components/schemas/ReportWindow", description: As it was asked for. }
        total_operations: { $ref: "#/components/schemas/Count" }
        unmatched_ends: { type: integer, description: Ends whose cause is not a start of their kind in the same workflow. }
        untimed_operations: { type: integer, description: "Operations with impossible times, which are in no other figure." }
        overall: { $ref: "#/components/schemas/OperationStats" }
        by_tool: { type: array, items: { $ref: "#/components/schemas/OperationGroup" } }
        by_model: { type: array, items: { $ref: "#/components/schemas/OperationGroup" } }
        by_agent: { type: array, items: { $ref: "#/components/schemas/OperationGroup" } }
        by_session:
          type: array
          description: The sessions with most operations in one workflow and hour, each with all that it did in the window.
          items: { $ref: "#/components/schemas/OperationGroup" }
        by_operation: { type: array, items: { $ref: "#/components/schemas/OperationGroup" } }
        slowest:
          type: array
          description: Exact durations, longest first. One workflow gives at most 20 for one hour.
          items: { $ref: "#/components/schemas/TimedOperation" }
        percentile_error: { type: number, description: "The bound on the relative error, where 0.01 is 1%." }
    BlocksGroup:
      type: object
      required: [key, href, count]
      properties:
        key: { $ref: "#/components/schemas/ReportKey" }
        href: { $ref: "#/components/schemas/ReportHref" }
        count: { $ref: "#/components/schemas/Count" }
    PolicyBlock:
      type: object
      required: [id, time, source, session_id, trace_id, agent_role, policy, reason, action_blocked, tenant_id]
      properties:
        id: { type: string }
        time: { type: string }
        source: { type: string }
        session_id: { type: string }
        trace_id: { type: string }
        agent_role: { type: [string, "null"] }
        policy: { type: [string, "null"] }
        reason: { type: [string, "null"] }
        action_blocked: { type: [string, "null"] }
        tenant_id: { type: string }
    BlocksReport:
      type: object
      required: [total, by_policy, by_action, by_source, by_day, recent, up_to_date, covered, generated_at, window]
      properties:
        <<: *report
        total: { $ref: "#/components/schemas/Count" }
        by_policy: { type: array, items: { $ref: "#/components/schemas/BlocksGroup" } }
        by_action: { type: array, items: { $ref: "#/components/schemas/BlocksGroup" } }
        by_source: { type: array, items: { $ref: "#/components/schemas/BlocksGroup" } }
        by_day:
          type: array
          description: The days in UTC that have any, earliest first.
          items:
            type: object
            required: [date, href, count]
            properties:
              date: { type: string }
              href: { $ref: "#/components/schemas/ReportHref" }
              count: { $ref: "#/components/schemas/Count" }
        recent: { type: array, description: Newest first., items: { $ref: "#/components/schemas/PolicyBlock" } }
    AnomalyBaseline:
      type: object
      required: [median, scale, value_threshold, sample_size, stable]
      properties:
        median: { type: number }
        scale: { type: number }
        value_threshold: { type: [number, "null"], description: The lowest value that is flagged. }
        sample_size: { $ref: "#/components/schemas/Count" }
        stable: { type: boolean, description: "There are three or more values, and they differ. Otherwise nothing is flagged." }
    AnomalySeverity:
      type: string
      enum: [low, medium, high, critical]
      description: From a score of 3.5 it is `medium`, from 5 `high`, and from 8 `critical`.
    Anomaly:
      type: object
      required: [trace_id, tenant_id, max_score, severity, metrics, flags]
      properties:
        trace_id: { type: string }
        tenant_id: { type: string }
        max_score: { type: number }
        severity: { $ref: "#/components/schemas/AnomalySeverity" }
        metrics:
          type: object
          required: [error_rate, policy_blocked_count, latency_max_ms]
          properties:
            error_rate: { type: number }
            policy_blocked_count: { type: number }
            latency_max_ms: { type: [number, "null"], description: It is null if the workflow has no operation. }
        flags:
          type: array
          items:
            type: object
            required: [metric, value, baseline_median, value_threshold, score, severity]
            properties:
              metric: { type: string, enum: [error_rate, policy_blocked_count, latency_max_ms] }
              value: { type: number }
              baseline_median: { type: number }
              value_threshold: { type: number }
              score: { type: number }
              severity: { $ref: "#/components/schemas/AnomalySeverity" }
    AnomaliesReport:
      type: object
      required: [threshold, trace_count, baselines, anomalies, anomaly_count, truncated, up_to_date, covered, generated_at, window]
      properties:
        <<: *report
        threshold: { type: number }
        trace_count: { $ref: "#/components/schemas/Count" }
        baselines:
          type: object
          required: [error_rate, policy_blocked_count, latency_max_ms]
          properties:
            error_rate: { $ref: "#/components/schemas/AnomalyBaseline" }
            policy_blocked_count: { $ref: "#/components/schemas/AnomalyBaseline" }
            latency_max_ms: { $ref: "#/components/schemas/AnomalyBaseline" }
        anomalies: { type: array, description: Highest score first., items: { $ref: "#/components/schemas/Anomaly" } }
        anomaly_count: { type: integer, description: Those past `limit` included. }
        truncated: { type: boolean, description: "Only the 100,000 workflows that started last were compared." }
    UsageReport:
      type: object
      required: [total, by_model, by_agent, by_day, prices_date, up_to_date, covered, generated_at, window]
      properties:
        <<: *report
        total: { $ref: "#/components/schemas/UsageTotal" }
        by_model: { type: array, description: Most tokens first., items: { $ref: "#/components/schemas/UsageGroup" } }
        by_agent: { type: array, description: Most tokens first., items: { $ref: "#/components/schemas/UsageGroup" } }
        by_day: { type: array, description: "The days in UTC that have any, earliest first.", items: { $ref: "#/components/schemas/UsageDay" } }
        prices_date: { type: [string, "null"], description: When the prices were checked. It is null if nothing was used. }
