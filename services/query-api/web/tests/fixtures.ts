import { test as base, expect, type Page } from "@playwright/test";
import { attributesOf, event, type Gateway, type Server, span, startGateway, startServer, Tenant, tokens } from "./server";

export { expect };

export const test = base.extend<{ tenant: Tenant; gateway: Gateway }, { server: Server }>({
  server: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, provide) => {
      const server = await startServer({ ...tokens, WEBHOOK_TARGET_ALLOWLIST: "127.0.0.1" });
      await provide(server);
      await server.stop();
    },
    { scope: "worker", timeout: 300_000 },
  ],
  tenant: async ({ server }, provide) => provide(await Tenant.create(server)),
  gateway: async ({ server }, provide) => {
    const gateway = await startGateway(server.url);
    await provide(gateway);
    await gateway.stop();
  },
  // Every test also checks that nothing throws, breaks the policy, goes to another host, or reads with parameters that are refused.
  page: async ({ page }, provide) => {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content.Security.Policy|Trusted/.test(message.text()) && faults.push(message.text()));
    page.on(
      "request",
      (request) => /^(blob:)?http:\/\/(localhost|127\.0\.0\.1):/.test(request.url()) || faults.push(request.url()),
    );
    page.on(
      "response",
      (reply) => reply.status() === 400 && reply.request().method() === "GET" && faults.push(`400 ${reply.url()}`),
    );
    await provide(page);
    expect(faults).toEqual([]);
  },
});

export const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
export const rowsOf = (page: Page, name: string) => region(page, name).locator("li[data-index]");
export const indicator = (page: Page) => page.getByRole("status", { name: "Live stream" });
export const inspector = (page: Page) => page.getByRole("complementary", { name: "Chosen event" });

/** Goes to a page by the navigation, opening the menu that has it. */
export async function openPage(page: Page, name: string): Promise<void> {
  const navigation = page.getByRole("navigation", { name: "Pages" });
  const link = navigation.getByRole("link", { name, exact: true });
  await expect(navigation.getByRole("button").first()).toBeVisible();
  for (const menu of await navigation.getByRole("button").all()) {
    if (!(await link.isVisible())) await menu.click();
  }
  await link.click();
}

const planner = { session_id: "planner", agent_role: "orchestrator" };
const searcher = { session_id: "searcher", agent_role: "subagent", parent_session_id: "planner" };
const fetcher = { session_id: "fetcher", agent_role: "subagent", parent_session_id: "searcher" };

/** Three agents, each started by the one before. The last fails. */
export const run = [
  event("p1", "task.created", 0, { ...planner, payload: { task: "Plan a trip" } }),
  event("p2", "tool.result", 900, {
    ...planner,
    causation_id: "p1",
    schema: "aep.llm.call/1",
    payload: {
      model: "model-x",
      usage: { input_tokens: 1200, output_tokens: 80 },
      input_messages: [{ role: "user", content: "Where to? ".repeat(200) }],
      output_messages: [{ role: "assistant", content: "Look for flights" }],
      duration_ms: 800,
    },
  }),
  event("p3", "handoff.started", 1000, { ...planner, causation_id: "p2", payload: { to_agent: "agent://searcher" } }),
  event("s1", "task.created", 1100, { ...searcher, causation_id: "p3", payload: { task: "Find flights" } }),
  event("s2", "tool.called", 1200, {
    ...searcher,
    causation_id: "s1",
    payload: { tool_name: "flights", arguments: { to: "LIS" } },
  }),
  event("s3", "tool.result", 1700, { ...searcher, causation_id: "s2", payload: { tool_name: "flights", output: "3 offers" } }),
  event("f1", "task.created", 1800, { ...fetcher, causation_id: "s3", payload: { task: "Read the offers" } }),
  event("f2", "task.failed", 2500, { ...fetcher, causation_id: "f1", payload: { error: "The page timed out" } }),
  event("s4", "policy.blocked", 2600, {
    ...searcher,
    causation_id: "s1",
    payload: { policy: "spending", reason: "Over budget" },
  }),
  event("p4", "handoff.completed", 2800, { ...planner, causation_id: "p3", payload: { from_agent: "searcher" } }),
  event("p5", "task.completed", 3000, { ...planner, causation_id: "p4", payload: { result: "Stay at home" } }),
];

export const agent = (name: string) => ({
  "gen_ai.operation.name": "invoke_agent",
  "gen_ai.agent.name": name,
  "gen_ai.conversation.id": "chat-1",
});
export const said = (role: string, content: string) => JSON.stringify([{ role, parts: [{ type: "text", content }] }]);
export const chat = (model: string, input: number) => ({
  "gen_ai.operation.name": "chat",
  "gen_ai.request.model": model,
  "gen_ai.usage.input_tokens": input,
  "gen_ai.usage.output_tokens": 100,
  "gen_ai.input.messages": said("user", "Find a <b>hotel</b>"),
  "gen_ai.output.messages": said("assistant", "Try the Ritz"),
});

/** A trace of two agents, in the order in which its spans end. Only the first model has a price. */
export const trace = [
  span([1, 2, 1], "chat gpt-4o-mini", [10, 400], chat("gpt-4o-mini", 1000)),
  span([1, 4, 3], "chat home-made", [600, 1200], chat("home-made", 2000)),
  span([1, 5, 3], "execute_tool rooms", [1250, 1700], { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "rooms" }),
  span([1, 3, 1], "invoke_agent booker", [500, 1800], agent("booker")),
  span([1, 1, 0], "invoke_agent concierge", [0, 2000], agent("concierge")),
];

const exception = {
  "exception.type": "ValueError",
  "exception.message": "The prompt is too long",
  "exception.stacktrace": 'Traceback (most recent call last):\n  File "plan.py", line 7\nValueError: The prompt is too long',
};

/** A model call that crashes its agent, whose span says nothing of it. */
export const crash = [
  {
    ...span([7, 2, 1], "chat", [10, 400], { ...chat("gpt-4o-mini", 10), "gen_ai.output.messages": "" }, "ValueError"),
    events: [{ name: "exception", attributes: attributesOf(exception) }],
    droppedAttributesCount: 3,
  },
  span([7, 1, 0], "invoke_agent concierge", [0, 500], { ...agent("concierge"), "user.id": "ada" }),
];

/** A run of a Codon workload, whose nodes follow each other and take a time each. One named "check" fails. */
export function codonRun(version: number, nodes: string[], ms: number, own: Record<string, string> = {}) {
  const workload = {
    "codon.workload.name": "Reports",
    "codon.workload.version": `${version}.0`,
    "codon.workload.logic_id": `logic-${version}`,
    "codon.workload.run_id": `run-${version}`,
    "codon.workload.deployment_id": "prod",
    ...Object.fromEntries(Object.entries(own).map(([name, value]) => [`codon.workload.${name}`, value])),
  };
  const graph = {
    nodes: nodes.map((name) => ({ name })),
    edges: nodes.slice(1).map((target, i) => ({ source: nodes[i], target })),
  };
  return [
    span([100 * version, 1, 0], "agent.graph", [0, 0], { ...workload, "codon.graph.definition_json": JSON.stringify(graph) }),
    ...nodes.map((name, i) =>
      span(
        [100 * version + i + 1, 1, 0],
        name,
        [i * ms, (i + 1) * ms],
        { ...workload, "codon.nodespec.name": name, "codon.nodespec.id": name, "codon.tokens.input": 300 },
        name === "check" ? "No sources" : undefined,
      ),
    ),
  ];
}

export const workloads = [...codonRun(1, ["draft", "polish"], 1000), ...codonRun(2, ["draft", "polish", "check"], 400)];
