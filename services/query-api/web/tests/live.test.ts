import { expect, indicator, openPage, region, rowsOf, test } from "./fixtures";
import { chain, event } from "./server";

test("the empty state says how to send an event, which then appears, with no polling", async ({ page, tenant }) => {
  await page.clock.install();
  await page.goto(tenant.link());
  await expect(indicator(page)).toHaveText("Live");
  const [, url = "", body] = /^curl '(.*?)'.*-d '(.*)'$/s.exec(await page.locator("pre").innerText()) ?? [];

  const requests: string[] = [];
  page.on("request", (request) => request.resourceType() === "fetch" && requests.push(request.url()));
  await page.clock.runFor(9000);
  expect(requests).toEqual([]);

  await fetch(url, { method: "POST", body, headers: { Authorization: `Bearer ${tenant.key}` } });
  await rowsOf(page, "Sessions").filter({ hasText: "hello" }).click();
  await tenant.post([event("done", "task.completed", 3_600_000, { session_id: "hello", payload: { result: "Said it" } })]);
  await expect(rowsOf(page, "Events")).toHaveText([/Say hello/, /Said it/]);
  await expect(page.locator(".summary-header")).toContainText("completed");
  expect(requests.filter((address) => !address.includes("consistency=eventual"))).toEqual([]);
});

test("arrivals move nothing that is being read", async ({ page, tenant }) => {
  await tenant.send(chain(200));
  await page.goto(tenant.link("sessions?id=ses"));
  await expect(page.getByText("200 events")).toBeVisible();
  await region(page, "Events").evaluate((list) => list.scrollTo(0, 2000));
  await rowsOf(page, "Sessions").first().hover();
  const read = rowsOf(page, "Events").filter({ hasText: "step-52 " });
  const before = await read.boundingBox();

  const early = Array.from({ length: 30 }, (_, i) => event(`early${i}`, "task.updated", -1 - i));
  await tenant.send([...early, event("n", "task.created", 5000, { session_id: "newcomer" })]);
  await expect(page.getByText("230 events")).toBeVisible();
  await expect.poll(() => read.boundingBox()).toEqual(before);
  await expect(page.getByRole("button", { name: "1 new" })).toBeVisible();
  await expect(rowsOf(page, "Sessions")).toHaveCount(1);
  await page.getByRole("button", { name: "1 new" }).click();
  await expect(rowsOf(page, "Sessions")).toHaveText([/newcomer/, /ses/]);
});

test("under a path prefix, a broken stream is shown and the view repairs itself", async ({ page, tenant, gateway }) => {
  await tenant.send([event("first", "task.created", 0)]);
  await page.goto(`${gateway.url}/dashboard/?token=${tenant.key}#/sessions?id=ses`);
  await expect(page).toHaveURL(`${gateway.url}/dashboard#/sessions?id=ses`);
  await expect(rowsOf(page, "Events")).toHaveCount(1);
  await expect(indicator(page)).toHaveText("Live");

  gateway.setDown(true);
  await expect(indicator(page)).toHaveText("Reconnecting");
  await tenant.send([event("missed", "task.failed", 1), event("other", "task.created", 2, { session_id: "other" })]);
  gateway.setDown(false);
  await expect(indicator(page)).toHaveText("Live");
  await expect(rowsOf(page, "Events")).toHaveCount(2);
  await expect(rowsOf(page, "Sessions")).toHaveText([/other/, /failed/]);

  await openPage(page, "Overview");
  await expect(region(page, "Events").locator(".figure")).toHaveText("3");
  gateway.setDown(true);
  await page.getByRole("link", { name: "Workflows", exact: true }).click();
  await expect(page.getByText("This could not be loaded")).toBeVisible();
  gateway.setDown(false);
  await expect(rowsOf(page, "Workflows")).toHaveCount(1);
});
