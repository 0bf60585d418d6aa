// Views follow changes that come with no event of their own.
import { expect, indicator, inspector, region, rowsOf, run, test } from "./fixtures";
import { event } from "./server";

test("a session that falls silent becomes stalled, in its header and in the list", async ({ page, tenant }) => {
  await tenant.send([event("first", "task.created", 0)]);
  await page.goto(tenant.link("sessions?id=ses"));
  await expect(page.locator(".summary-header")).toContainText("running");
  await expect(rowsOf(page, "Sessions")).toContainText("running");
  // No test can wait for 15 minutes, so the server's real replies are aged.
  await page.route(/\/sessions(\/-)?\?/, async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, body: (await response.text()).replaceAll('"running"', '"stalled"') });
  });
  await expect(page.locator(".summary-header")).toContainText("stalled");
  await expect(rowsOf(page, "Sessions")).toContainText("stalled");
  // A fetch that is still under way when the page closes would throw.
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("the graph and an event that are opened while the server is down appear when it is back", async ({
  page,
  tenant,
  gateway,
}) => {
  await tenant.send(run);
  await page.goto(tenant.link("workflows?id=trc", gateway.url));
  await expect(rowsOf(page, "Waterfall").filter({ hasText: "to: LIS" })).toBeVisible();
  gateway.setDown(true);
  await rowsOf(page, "Waterfall").filter({ hasText: "to: LIS" }).click();
  await page.getByRole("link", { name: "Causation DAG" }).click();
  await expect(inspector(page).getByText("This could not be loaded").first()).toBeVisible();
  gateway.setDown(false);
  await expect(region(page, "Causation graph").getByRole("link", { name: /flights.*tool\.called/ })).toBeVisible();
  await expect(inspector(page)).toContainText("3 offers");
});

test("a read that fails while the stream stays open is made again", async ({ page, tenant }) => {
  await tenant.send(run);
  await page.route("**/stored-events/**", (route) => route.fulfill({ status: 502 }));
  await page.goto(tenant.link("sessions?id=planner&event=p1"));
  await expect(page.getByText("This could not be loaded")).toBeVisible();
  await expect(indicator(page)).toHaveText("Live");
  await page.unrouteAll();
  await expect(page.locator(".json")).toContainText("Plan a trip");
});

test("a missing cause appears when it arrives", async ({ page, tenant }) => {
  await tenant.send([event("effect", "task.created", 1, { causation_id: "late" })]);
  await page.goto(tenant.link("sessions?id=ses&event=effect"));
  const causes = page.getByRole("list", { name: "Causes" });
  await expect(causes).toContainText("Cause not received");
  await tenant.send([event("late", "task.created", 0, { session_id: "other", trace_id: "other", payload: { task: "At last" } })]);
  await expect(causes).toContainText("At last");
});

test("an erased session leaves its page and its workflow's", async ({ page, context, tenant }) => {
  await tenant.send(run);
  const workflow = await context.newPage();
  await workflow.goto(tenant.link("workflows?id=trc&event=f2"));
  await expect(inspector(workflow)).toContainText("The page timed out");
  await page.goto(tenant.link("sessions?id=fetcher"));
  await expect(rowsOf(page, "Events")).toHaveCount(2);

  await tenant.erase("fetcher");
  await expect(page.getByText("Session not found")).toBeVisible();
  await expect(rowsOf(page, "Sessions")).toHaveText([/planner/, /searcher/]);
  await expect(workflow.locator(".lane")).toHaveText([/planner/, /searcher/]);
  await expect(workflow.getByText("The page timed out")).toHaveCount(0);
  await expect(workflow.getByText("9 events")).toBeVisible();
});

test("a row that fails under the filter running says so while it is pointed at, and then goes", async ({ page, tenant }) => {
  await tenant.send([event("a", "task.created", 0), event("b", "task.created", 1, { session_id: "other" })]);
  await page.goto(tenant.link("sessions?status=running"));
  const rows = rowsOf(page, "Sessions");
  await rows.last().hover();
  await tenant.send([event("end", "task.failed", 2)]);
  await expect(rows).toHaveText([/running.*other/, /failed.*ses/]);
  await page.mouse.move(0, 0);
  await expect(rows).toHaveText([/other/]);
});
