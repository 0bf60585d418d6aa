import { download } from "./common";
import { expect, inspector, region, rowsOf, run, test } from "./fixtures";
import { chain, event } from "./server";

test("sessions are filtered, scroll without end, and Back works", async ({ page, tenant }) => {
  const old = Array.from({ length: 230 }, (_, i) =>
    event(`o${i}`, "task.updated", -1 - i, { session_id: `old-${i}`, trace_id: "old" }),
  );
  await tenant.send([...run, ...old]);
  await page.goto(tenant.link());
  const rows = rowsOf(page, "Sessions");
  await expect(rows.first()).toContainText(/completed.*planner.*orchestrator.*5.*3 s/);
  await expect(async () => {
    await region(page, "Sessions").evaluate((list) => list.scrollTo(0, list.scrollHeight));
    await expect(rows.last()).toContainText("old-229", { timeout: 300 });
  }).toPass();
  expect(await rows.count()).toBeLessThan(50);

  await page.getByLabel("Status").selectOption("failed");
  await expect(rows).toHaveText([/fetcher/]);
  await page.goBack();
  await page.getByLabel("Find").fill("searcher");
  await page.getByRole("option", { name: "Filter by source searcher" }).click();
  await expect(rows).toHaveText([/searcher/]);
  await rows.first().click();
  await expect(page.getByRole("heading", { name: "searcher" })).toBeVisible();
  await page.goBack();
  await page.getByLabel("Role").selectOption("standalone");
  await expect(page.getByText("No sessions match")).toBeVisible();
});

test("the timeline sums up, unfolds, filters, replays and exports", async ({ page, tenant }) => {
  await tenant.send(run);
  await page.goto(tenant.link("sessions?id=planner"));
  const rows = rowsOf(page, "Events");
  await expect(rows).toHaveText([
    /Plan a trip/,
    /model-x 1,200 in · 80 out · Look for flights.*800 ms/,
    /to searcher/,
    /1\.8 s/,
    /Stay at home/,
  ]);

  await page.getByRole("button", { name: "Next" }).click();
  await expect(rows.first()).toContainText("starts a chain");
  await page.getByRole("button", { name: "Autoplay" }).click();
  await expect(page).toHaveURL(/event=p5/);
  await expect(rows.last().getByRole("list", { name: "Causes" }).getByRole("link")).toHaveCount(4);
  await page.getByRole("button", { name: "Prev" }).click();
  await expect(page).toHaveURL(/event=p4/);
  await region(page, "Events").press("ArrowUp");
  await expect(page).toHaveURL(/event=p3/);
  await page.reload();
  await expect(rows.nth(2)).toContainText("to_agent: agent://searcher");

  await page.getByLabel("Event type").selectOption("task.completed");
  await expect(rows).toHaveText([/Stay at home/]);
  await expect(page.getByText("Showing 1 of 5")).toBeVisible();
  for (const format of ["JSON", "CSV"]) {
    const file = await download(page, format);
    expect(file.name).toBe(`planner-events.${format.toLowerCase()}`);
    expect(file.text.match(/task\.\w+/g)).toEqual(["task.completed"]);
  }
  await page.getByLabel("Event type").selectOption("");
  await page.getByLabel("Search events").fill("WHERE TO");
  await expect(rows).toHaveText([/model-x/]);

  await page.goto(tenant.link("sessions?id=fetcher&event=f2"));
  await page
    .getByRole("list", { name: "Causes" })
    .getByRole("link", { name: /handoff\.started/ })
    .click();
  await expect(page).toHaveURL(/id=planner&event=p3/);
});

test("the graph lights a chain, zooms, pans and leads to other sessions", async ({ page, tenant }) => {
  await tenant.send(run);
  await page.goto(tenant.link("sessions?id=searcher&tab=graph"));
  const graph = region(page, "Causation graph");
  await expect(graph.getByRole("link", { name: /cross-session/ })).toHaveCount(2);
  await expect(graph.locator(".edge.crossing:not(.lit)")).toHaveAttribute("d", /^M.*M/);

  const task = graph.getByRole("link", { name: /Find flights/ });
  const before = await task.boundingBox();
  await page.getByRole("button", { name: "Zoom out" }).click();
  await expect.poll(async () => (await task.boundingBox())?.width).toBeLessThan(before?.width ?? 0);
  const zoomed = await task.boundingBox();
  await page.mouse.move(900, 760);
  await page.mouse.down();
  await page.mouse.move(900, 720);
  await page.mouse.up();
  await expect.poll(async () => (await task.boundingBox())?.y).toBeCloseTo((zoomed?.y ?? 0) - 40, 0);

  await graph.getByRole("link", { name: /spending/ }).click();
  await expect(inspector(page)).toContainText("Over budget");
  await expect(graph.locator('.node[data-lit="true"]')).toHaveText([/Find flights/, /spending/, /to searcher/]);
  await graph.getByRole("link", { name: /to searcher/ }).click();
  await expect(page.getByRole("heading", { name: "planner" })).toBeVisible();
});

test("a workflow shows its lanes, bars and arrows, and a deep failure at the root", async ({ page, tenant }) => {
  await tenant.send(run);
  await page.goto(tenant.link("workflows"));
  await rowsOf(page, "Workflows").first().click();
  const rows = rowsOf(page, "Waterfall");
  await expect(region(page, "Waterfall").locator(".lane")).toHaveText([/planner/, /searcher/, /fetcher/]);
  await expect(rows.filter({ hasText: "to: LIS" })).toContainText("500 ms");
  await expect(page.locator(".handoff")).toHaveCount(2);
  await expect(page.getByRole("list", { name: "Failures" }).getByRole("link")).toHaveText([
    /fetcher Read the offers: The page timed outrecovered/,
    /searcher Over budgetblocked, recovered/,
  ]);
  // The model call reports 800 ms and is dated 900 ms, on an axis of 3.5 s.
  const style = await rows.filter({ hasText: "model-x" }).locator(".bar").getAttribute("style");
  expect(style).toMatch(/left: 2\.857\d*%; width: 22\.857\d*%/);

  await page.getByRole("button", { name: "Fold planner" }).click();
  await expect(rows).toHaveCount(1);
  await page.getByRole("link", { name: "1 error in or below planner" }).click();
  await expect(inspector(page).getByRole("heading", { name: "The page timed out" })).toBeVisible();
  await expect(rows.locator("[aria-current]")).toContainText("Read the offers");

  await page
    .locator(".ruler")
    .dragTo(page.locator(".ruler"), { sourcePosition: { x: 50, y: 9 }, targetPosition: { x: 200, y: 9 } });
  await expect(page).toHaveURL(/from=.*to=/);
  await page.getByRole("link", { name: "Agent tree" }).click();
  await expect(rowsOf(page, "Agents")).toHaveText([
    /planner.*orchestrator.*completed/,
    /searcher.*running/,
    /fetcher.*failed.*min ago/,
  ]);
  await page.getByRole("button", { name: "Fold searcher" }).click();
  await expect(rowsOf(page, "Agents")).toHaveCount(2);
  await page.getByRole("link", { name: "searcher", exact: true }).first().click();
  await expect(rowsOf(page, "Events")).toHaveCount(4);
});

test("the overview counts events and gives the reason for a rejection, live", async ({ page, tenant }) => {
  await page.goto(tenant.link("overview"));
  await expect(page.getByText("No event has been rejected.")).toBeVisible();
  await tenant.send([...run, event("bad", "task.exploded", 0)]);
  for (const [name, figure] of Object.entries({
    Events: "11",
    "Policy blocks": "1",
    Sessions: "3",
    "Ingest lag": "0 ms",
  })) {
    await expect(region(page, name).locator(".figure")).toHaveText(figure);
  }
  await expect(region(page, "Rejected events")).toContainText(/schema invalid.*type.*bad/s);
});

test("the overview counts each failure once, whatever the type of its events", async ({ page, tenant }) => {
  await tenant.send([...run, event("r", "tool.result", 0, { trace_id: "other", payload: { error: "No rooms" } })]);
  await page.goto(tenant.link("overview"));
  await expect(region(page, "Failures").locator(".figure")).toHaveText("2");
});

test("cycles, orphans and missing causes are drawn once and marked", async ({ page, tenant }) => {
  await tenant.send([
    event("a", "task.updated", 0, { session_id: "one", parent_session_id: "two", causation_id: "a" }),
    event("b", "task.updated", 1, { session_id: "two", parent_session_id: "one", causation_id: "never" }),
    event("c", "task.updated", 2, { session_id: "lost", parent_session_id: "late" }),
  ]);
  await page.goto(tenant.link("workflows?id=trc&tab=tree"));
  await expect(rowsOf(page, "Agents")).toHaveText([/one.*cycle/, /two.*cycle/, /lost.*parent not received/]);
  await tenant.send([event("d", "task.updated", 3, { session_id: "late" })]);
  await expect(rowsOf(page, "Agents")).toHaveText([/one/, /two/, /late/, /^(?!.*not received)lost/]);

  await page.getByRole("link", { name: "Causation DAG" }).click();
  await expect(page.locator(".node")).toHaveCount(5);
  await page.getByRole("link", { name: /cycle/ }).click();
  await expect(inspector(page)).toContainText("The chain is a cycle.");
  await page.getByRole("link", { name: /Cause not in this view/ }).click();
  await expect(inspector(page)).toContainText("has not been received");
});

test("the end of a chain of 10,000 is a link away, in every view", async ({ page, tenant }) => {
  await tenant.send(chain(10_000));
  for (const view of ["sessions?id=ses", "sessions?id=ses&tab=graph", "workflows?id=trc"]) {
    await page.goto(tenant.link(`${view}&event=e9998`));
    await expect(page.getByText("10,000 events")).toBeVisible();
    await expect(page.locator('[aria-current="true"], [data-chosen="true"]').filter({ hasText: "step-9998" })).toBeInViewport();
    expect(await page.locator("*").count()).toBeLessThan(2500);
  }
});
