paths:
  /workloads:
    get:
      operationId: listWorkloads
      tags: [Workflows]
      summary: List runs of workloads, grouped by Logic ID and deployment
      description: The last to run come first. A window selects by the start of a run, and is widened to whole hours.
      parameters:
        - name: name
          in: query
          description: Only the versions of the workload with this name.
          schema: { type: string }
        - $ref: "#/components/parameters/deploymentId"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/filter"
        - name: limit
          in: query
          schema: { type: integer, minimum: 1, maximum: 1000, default: 500 }
      responses:
        "200":
          description: The groups.
          headers: &lag
            X-AEP-Lag-Events: { $ref: "#/components/headers/LagEvents" }
          content:
            application/json:
              schema:
                type: object
                required: [workloads, total, up_to_date]
                properties:
                  workloads: { type: array, items: { $ref: "#/components/schemas/WorkloadDeployment" } }
                  total: { type: integer, description: How many there are without `limit`. }
                  covered: { $ref: "#/components/schemas/ReportWindow", description: The time that the figures really cover. }
                  up_to_date: { $ref: "#/components/schemas/UpToDate" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "503": { $ref: "#/components/responses/Unavailable" }

  /workloads/{logicId}:
    get:
      operationId: getWorkload
      tags: [Workflows]
      summary: Get a workload's graph, with each node's latency, failures and tokens
      parameters:
        - name: logicId
          in: path
          required: true
          schema: { $ref: "#/components/schemas/Id" }
        - $ref: "#/components/parameters/deploymentId"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/filter"
        - $ref: "#/components/parameters/id"
      responses:
        "200":
          description: The workload.
          headers: *lag
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Workload" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404":
          description: The caller sees no such run in the window.
          content:
            application/json:
              schema:
                type: object
                required: [error, logic_id, up_to_date]
                properties:
                  error: { const: Workload not found }
                  logic_id: { type: string }
                  up_to_date: { $ref: "#/components/schemas/UpToDate" }
        "409": { $ref: "#/components/responses/Ambiguous" }
        "503": { $ref: "#/components/responses/Unavailable" }

components:
  parameters:
    deploymentId:
      name: deployment_id
      in: query
      description: Only a workload's runs in this deployment.
      schema: { type: string }

  schemas:
    WorkloadLatency:
      type: [object, "null"]
      description: Milliseconds. The mean is exact, and the rest are by nearest rank to within 1%. It is null if nothing was timed.
      required: [count, p50, p95, p99, min, max, mean]
      properties:
        count: { type: integer }
        p50: { type: number }
        p95: { type: number }
        p99: { type: number }
        min: { type: number }
        max: { type: number }
        mean: { type: number }

    WorkloadNode:
      type: object
      required: [name, role, nodespec_id, runs, failures, latency_ms]
      properties:
        name: { type: string }
        role: { type: [string, "null"] }
        nodespec_id: { type: [string, "null"] }
        runs: { type: integer, description: Its activations. }
        failures: { $ref: "#/components/schemas/Count" }
        latency_ms: { $ref: "#/components/schemas/WorkloadLatency" }
        usage: { $ref: "#/components/schemas/Usage" }

    WorkloadDeployment:
      type: object
      required: [tenant_id, logic_id, workload_id, name, version, deployment_id, last_run_hour, runs, failures, latency_ms]
      properties:
        <<: &workload
          tenant_id: { type: string }
          logic_id: { type: string }
          workload_id: { type: [string, "null"] }
          name: { type: [string, "null"] }
          version: { type: [string, "null"] }
          runs: { $ref: "#/components/schemas/Count" }
          failures: { $ref: "#/components/schemas/Count" }
          latency_ms: { $ref: "#/components/schemas/WorkloadLatency" }
          usage: { $ref: "#/components/schemas/Usage" }
        deployment_id: { type: [string, "null"] }
        last_run_hour: { $ref: "#/components/schemas/ServerTime" }

    Workload:
      type: object
      required: [tenant_id, logic_id, workload_id, name, version, runs, failures, latency_ms, deployments, nodes, edges, up_to_date]
      properties:
        <<: *workload
        deployments: { type: array, items: { $ref: "#/components/schemas/WorkloadDeployment" } }
        nodes: { type: array, description: In order of name., items: { $ref: "#/components/schemas/WorkloadNode" } }
        edges:
          type: array
          description: As declared, by the names of nodes. Codon's own runtime declares none.
          items:
            type: object
            required: [source, target]
            properties:
              source: { type: string }
              target: { type: string }
        covered: { $ref: "#/components/schemas/ReportWindow", description: The time that the figures really cover. }
        up_to_date: { $ref: "#/components/schemas/UpToDate" }
