// What must stay readable in a small window.
import { countOverflowing } from "./common";
import { expect, inspector, region, rowsOf, test } from "./fixtures";
import { chain, event, span, traceId } from "./server";

test("at 1,180 px with an event open, agents keep their whole names", async ({ page, tenant }) => {
  const names = ["orchestrator", "research-lead", "report-writer", "fact-checker", "citation-finder"];
  await tenant.send(
    names.flatMap((name, i) => {
      const own = { session_id: name, parent_session_id: names[i - 1] ?? "missing", agent_role: "subagent" };
      return [event(name, "task.created", i, own), event(`${name}-end`, "task.failed", 100 - i, own)];
    }),
  );
  await page.setViewportSize({ width: 1180, height: 800 });
  for (const tab of ["waterfall", "tree"]) {
    await page.goto(tenant.link(`workflows?id=trc&event=orchestrator&explanation=folded&tab=${tab}`));
    await expect(inspector(page)).toBeVisible();
    await expect(page.locator(".agent-name")).toHaveText(names);
    expect(await countOverflowing(page.locator(".agent-name")), tab).toBe(0);
  }
});

test("the ruler's labels differ at any zoom", async ({ page, tenant }) => {
  await tenant.send([event("a", "task.created", 0), event("b", "task.completed", 300_000_000)]);
  for (const [range, first] of Object.entries({
    "from=11800&to=11812": ["11.8 s", "11.802 s"],
    "from=5&to=5.006": ["5 ms", "5.001 ms"],
    "from=3600000&to=3600600": ["1h", "1h 0.1s"],
    "from=200000000&to=206000000": ["2d 7h 33m", "2d 7h 50m"],
  })) {
    await page.goto(tenant.link(`workflows?id=trc&${range}`));
    await expect(page.locator(".tick")).toContainText(first);
    const labels = await page.locator(".tick").allTextContents();
    expect(new Set(labels).size).toBe(labels.length);
  }
});

test("at 1280×800 a replay keeps the open event in view", async ({ page, tenant }) => {
  await tenant.send(chain(40));
  await page.setViewportSize({ width: 1280, height: 800 });
  await page.goto(tenant.link("sessions?id=ses&event=e7"));
  for (let next = 8; next < 16; next++) {
    await page.getByRole("button", { name: "Next" }).click();
    const card = region(page, "Events").locator('[data-chosen="true"]');
    await expect(card.locator(".json").first()).toContainText(`step-${next}`);
    await expect(card).toBeInViewport({ ratio: 0.99 });
  }
});

test("a session over several days dates its events", async ({ page, tenant }) => {
  const on = (day: number) => event(`d${day}`, "task.updated", 0, { time: `2026-06-0${day}T12:00:00Z` });
  await tenant.send([on(5), on(7)]);
  await page.goto(tenant.link("sessions?id=ses"));
  for (const width of [1440, 1024]) {
    await page.setViewportSize({ width, height: 800 });
    await expect(rowsOf(page, "Events").locator("time:visible")).toHaveText(["Jun 5 12:00:00.000", "Jun 7 12:00:00.000"]);
  }
});

test("a cost of any size fits its column", async ({ page, tenant }) => {
  const call = (trace: number, id: number, model: string, tokens: number) =>
    span([trace, id, 0], "chat", [trace, trace + 1], {
      "gen_ai.operation.name": "chat",
      "gen_ai.request.model": model,
      "gen_ai.usage.input_tokens": tokens,
    });
  await tenant.sendSpans([
    ...[629, 629, 80_000].map((tokens, i) => call(i + 1, 1, "gpt-4o-mini", tokens)),
    ...[2, 3].map((trace) => call(trace, 2, "unknown", 1)),
    call(4, 1, "gpt-4", 400_000_000),
  ]);
  await page.goto(tenant.link("workflows"));
  const costs = page.locator('a [data-cell="cost"]');
  for (const width of [1440, 1024]) {
    await page.setViewportSize({ width, height: 800 });
    await expect(costs).toHaveText(["$12K", "≥ $0.0120", "≥ $0.00", "<$0.0001"]);
    expect(await countOverflowing(costs), `${width} px`).toBe(0);
  }
  await expect(costs.last().getByTitle("$0.000094")).toBeVisible();
  await page.goto(tenant.link(`workflows?id=${traceId(1)}&tab=tree`));
  await expect(rowsOf(page, "Agents")).toContainText(["<$0.0001"]);
});
