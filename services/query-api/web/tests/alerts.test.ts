import { test } from "./admin";
import { expect, openPage, region } from "./fixtures";
import { call, event } from "./server";

test("an alert is tried on last week, created, fires to Slack, is tested, changed and deleted", async ({
  page,
  tenant,
  target,
}) => {
  const ended = (name: string, type: string, environment: string) =>
    event(name, type, 0, { session_id: name, trace_id: name, time: new Date().toISOString(), payload: { environment } });
  await tenant.send([ended("a", "task.failed", "prod"), ended("b", "task.completed", "prod"), ended("c", "task.failed", "dev")]);

  await page.goto(tenant.link("webhooks"));
  await page.getByLabel("Target URL").fill(target.url);
  await page.getByLabel("Send as").selectOption("slack");
  await page.getByLabel("Release").fill("1.5");
  await page.getByRole("button", { name: "Create webhook" }).click();
  await expect(region(page, "Webhooks")).toContainText("Slack message, Release 1.5");
  target.status = 404;
  await page.getByRole("button", { name: "Send a test" }).click();
  await expect(page.getByText("The target answered 404.")).toBeVisible();
  target.status = 200;

  await openPage(page, "Alerts");
  await page.getByRole("link", { name: "New alert" }).click();
  await page.getByLabel("Environment").fill("prod");
  await page.getByLabel("Over the last").fill("90s");
  await expect(page.getByRole("alert")).toContainText("window must be whole minutes");
  await page.getByLabel("Over the last").fill("15m");
  await page.getByLabel("Limit (%)").fill("7");
  await expect(region(page, "Last week")).toContainText("is 50% of 2 runs, which is above 7%.");
  await page.getByLabel("Title").fill("<b>Prod</b>");
  await page.getByRole("button", { name: "Create alert" }).click();
  await expect(page.getByRole("heading", { name: "<b>Prod</b>" })).toBeVisible();
  await expect(region(page, "History")).toContainText("firedThe failure rate of runs (environment prod)");
  await page.getByRole("button", { name: "Send a test" }).click();
  await expect(page.getByText("The test arrived.")).toBeVisible();

  await expect(page.getByLabel("Limit (%)")).toHaveValue("7");
  await page.getByLabel("Limit (%)").fill("60");
  await expect(region(page, "Last week")).toContainText("would have fired 0 times");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(region(page, "History")).toContainText("no longer above 60%");
  await openPage(page, "Alerts");
  await expect(region(page, "Alerts")).toContainText(/ok<b>Prod<\/b>.*50% of 2 runs/);

  await page.getByRole("link", { name: "<b>Prod</b>" }).click();
  await page.getByRole("button", { name: "Delete" }).click();
  await page.getByRole("button", { name: "Delete for good" }).click();
  await expect(page.getByText("No alerts yet")).toBeVisible();
});

test("editing one of a rule's tags keeps the other", async ({ page, tenant, server }) => {
  const rule = JSON.stringify({ failures: { filters: { tag: ["eu", "beta"] } } });
  const { id } = await (await call(server, "POST", "alerts", tenant.key, rule)).json();
  const storedTags = async () => (await (await call(server, "GET", `alerts/${id}`, tenant.key)).json()).failures.filters.tag;

  await page.goto(tenant.link(`alerts?id=${id}`));
  await page.getByLabel("Tag").last().fill("paid");
  await page.getByRole("button", { name: "Save" }).click();
  await expect.poll(storedTags).toEqual(["eu", "paid"]);
});
