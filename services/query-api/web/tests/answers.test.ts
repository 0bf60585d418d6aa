import { expect, inspector, region, rowsOf, run, test, trace, workloads } from "./fixtures";
import { event, traceId } from "./server";

test("the explanation gives the failure, the critical path, loops and unanswered calls, each a click from its event", async ({
  page,
  tenant,
}) => {
  const call = (id: string, at: number, tool_name: string) =>
    event(id, "tool.called", at, { causation_id: "task", payload: { tool_name, arguments: { page: 1 } } });
  await tenant.send([
    event("task", "task.created", 0, { payload: { task: "Fetch" } }),
    ...[1, 2, 3].flatMap((i) => [
      call(`c${i}`, 100 * i, "retry"),
      event(`r${i}`, "tool.result", 100 * i + 50, { causation_id: `c${i}` }),
    ]),
    call("lost", 400, "hang"),
  ]);
  await page.goto(tenant.link("workflows?id=trc"));
  const links = (name: string) => page.getByRole("list", { name, exact: true }).getByRole("link");
  await expect(links("Loops")).toHaveText([/retry.*3 times/]);
  await expect(links("Unanswered")).toHaveText([/hang/]);
  const before = await region(page, "Waterfall").boundingBox();

  await tenant.send([event("end", "task.failed", 900, { causation_id: "task", payload: { error: "Gave up" } })]);
  await expect(region(page, "Explanation").getByRole("button")).toContainText("Gave up");
  await expect(links("Failure and its causes")).toHaveText([/Gave up/, /task\.created/]);
  await expect(links("Critical path").first()).toContainText(/\d ms/);
  expect(await region(page, "Waterfall").boundingBox()).toEqual(before);
  await links("Failure and its causes").first().click();
  await expect(inspector(page).getByRole("heading", { name: "Gave up" })).toBeVisible();
});

test("spans find their agents as parents arrive, with tokens, cost and messages", async ({ page, tenant }) => {
  await tenant.send(run);
  await tenant.sendSpans(trace.slice(0, 3));
  await page.goto(tenant.link(`workflows?id=${traceId(1)}`));
  const rows = rowsOf(page, "Waterfall");
  await expect(rows).toHaveText([/travel.*3 spans waiting/, /gpt-4o-mini/, /home-made/, /rooms/]);
  await tenant.sendSpans(trace.slice(3, 4));
  await expect(rows.filter({ hasText: "parent not received" })).toContainText("booker");
  await tenant.sendSpans(trace.slice(4));
  await expect(rows).toHaveText([
    /^travel(?!.*waiting)/,
    /^concierge.*1\.1K tokens/,
    /invoke_agent concierge/,
    /gpt-4o-mini/,
    /^booker1\.3 s · 2\.1K tokens$/,
    /invoke_agent booker/,
    /home-made/,
    /rooms/,
  ]);
  await expect(page.locator(".summary-header")).toContainText(/Duration2 s.*Tokens3,200Cost≥ \$0\.00021/);

  await rows.filter({ hasText: "home-made" }).click();
  await expect(page.getByRole("list", { name: "Messages" }).getByRole("listitem")).toHaveText([
    /user.*Find a <b>hotel<\/b>/,
    /assistant.*Try the Ritz/,
  ]);
  await expect(inspector(page)).toContainText("2,000 in, 100 outCostno price");
  await page.getByRole("link", { name: "Agent tree" }).click();
  await expect(rowsOf(page, "Agents")).toHaveText([/travel/, /concierge.*1,100\$0\.0002\d s/, /booker.*2,100no price/]);
  await rowsOf(page, "Agents").getByRole("link", { name: "booker", exact: true }).click();
  await expect(inspector(page).getByRole("heading", { name: "invoke_agent booker" })).toBeVisible();

  await page.getByRole("link", { name: "chat-1" }).click();
  await expect(rowsOf(page, "Workflows")).toHaveText([/concierge/]);
  await page.getByRole("link", { name: "Conversation chat-1" }).click();
  await expect(rowsOf(page, "Workflows")).toHaveCount(2);
});

test("a search filters by every field, and leads to the event", async ({ page, tenant }) => {
  await tenant.send([
    ...run,
    event("old", "task.updated", -86_400_000, { labels: { env: "prod" }, payload: { status: "Привет" } }),
  ]);
  await page.goto(tenant.link("search"));
  const rows = rowsOf(page, "Results");
  await expect(rows).toHaveCount(12);
  for (const [field, value] of Object.entries({ Text: "привет", Label: "env=prod" })) {
    await page.getByLabel(field, { exact: true }).fill(value);
    await expect(rows).toHaveCount(1);
    await page.getByRole("link", { name: "Search", exact: true }).click();
    await expect(rows).toHaveCount(12);
  }
  for (const filter of ["source=agent://fetcher", "tool=flights"]) {
    await page.goto(tenant.link(`search?${filter}`));
    await expect(rows).toHaveCount(2);
    await page.getByRole("list", { name: "Filters in use" }).getByRole("link").click();
    await expect(rows).toHaveCount(12);
  }
  await page.getByLabel("Event type").selectOption("task.failed");
  await expect(rows).toHaveCount(1);
  await rows.click();
  await expect(inspector(page).getByRole("heading", { name: "The page timed out" })).toBeVisible();
});

test("a search that runs out of time says so, and goes on by its cursor", async ({ page, tenant }) => {
  await tenant.send(run);
  // No test can store enough to use up the time, so the server's real pages are made short and marked.
  await page.route("**/search?*", async (route) => {
    const json = await (await route.fetch({ url: route.request().url().replace("limit=100", "limit=1") })).json();
    await route.fulfill({ json: { ...json, partial: json.next_cursor !== null } });
  });
  await page.goto(tenant.link("search"));
  const status = page.getByRole("status", { name: "Search" });
  await expect(status).toContainText(/^10 results so far.*not complete/);
  await page.getByRole("button", { name: "Search further" }).click();
  await expect(status).toHaveText("11 results, newest arrival first.");
});

test("each report has its figures, and leads to the runs behind them", async ({ page, tenant }) => {
  await page.goto(tenant.link("analytics"));
  await expect(page.getByText("No model calls in this time")).toBeVisible();
  await tenant.send(run);
  await tenant.sendSpans(trace);
  await expect(region(page, "By model").getByRole("row")).toHaveText([
    /Model/,
    /gpt-4o-mini.*\$0\.00021/,
    /home-made.*2,100no price/,
    /model-x.*1,280no price/,
  ]);
  const leadsTo = async (table: string, link: string, workflow: RegExp) => {
    await region(page, table).getByRole("link", { name: link }).click();
    await expect(rowsOf(page, "Workflows")).toHaveText([workflow]);
    await page.goBack();
  };
  await leadsTo("By model", "home-made", /concierge/);
  // The last two bars are yesterday and today, and a run that began before midnight is in the former.
  const bars = region(page, "Tokens by day").locator(".u-over");
  const width = (await bars.boundingBox())?.width ?? 0;
  const isToday = String(run[1]?.time).startsWith(new Date().toISOString().slice(0, 10));
  await bars.click({ position: { x: (width * (isToday ? 6.5 : 5.5)) / 7, y: 40 } });
  await expect(page).toHaveURL(/workflows\?.*since=.*until=/);
  await expect(rowsOf(page, "Workflows").filter({ hasText: "planner" })).toHaveCount(1);
  await page.goBack();
  await page.getByRole("link", { name: "Performance" }).click();
  await leadsTo("By tool", "flights", /planner/);
  await page.getByRole("link", { name: "Policy blocks" }).click();
  await leadsTo("By policy", "spending", /planner/);

  await tenant.send(
    [100, 110, 120, 130, 140, 90_000].flatMap((ms) => [
      event(`c${ms}`, "tool.called", 0, { trace_id: `took-${ms}`, payload: { tool: "wait" } }),
      event(`r${ms}`, "tool.result", ms, { trace_id: `took-${ms}`, causation_id: `c${ms}` }),
    ]),
  );
  await page.getByRole("link", { name: "Anomalies" }).click();
  await expect(page.getByRole("row", { name: /took-90000/ })).toContainText(/critical.*Slowest operation 1m 30s/);
  await page.getByRole("link", { name: "took-90000" }).click();
  await expect(region(page, "Waterfall")).toContainText("wait");
});

test("workloads show their graph and nodes, and two versions side by side", async ({ page, tenant }) => {
  await tenant.sendSpans(workloads);
  await page.goto(tenant.link("workloads"));
  await expect(region(page, "Versions of Reports").getByRole("link")).toHaveCount(2);
  await page.getByRole("link", { name: "logic-1" }).click();
  await expect(region(page, "Graph of 1.0 (logic-1)").locator(".node")).toHaveText([/draft.*1 run.*300 tokens/, /polish/]);
  await page.getByLabel("Compare with").selectOption("logic-2");
  await expect(region(page, "Graph of 2.0 (logic-2)").locator(".edge")).toHaveCount(2);
  await expect(region(page, "Changes").getByRole("row")).toHaveText([
    /Node/,
    /draft.*s → \d+ ms/,
    /polish/,
    /check added.*100%/,
    /Whole run/,
  ]);
  await page.getByRole("link", { name: "See 1 run" }).last().click();
  await expect(rowsOf(page, "Workflows")).toHaveText([/failed.*No sources/]);
});
