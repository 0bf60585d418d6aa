// Analytics and workloads give the figure that was looked for.
import { test } from "./admin";
import { addWebhook, countOverflowing, dashboardLink } from "./common";
import { codonRun, expect, region, rowsOf } from "./fixtures";
import { chain, event, Tenant, type TestEvent } from "./server";

const [minuteMs, dayMs] = [60_000, 86_400_000];

const modelCall = (id: string, model: string, input_tokens: number, fields: TestEvent = {}) =>
  event(id, "tool.result", 0, {
    session_id: id,
    trace_id: id,
    schema: "aep.llm.call/1",
    payload: { model, usage: { input_tokens, output_tokens: 0 }, duration_ms: 10 },
    ...fields,
  });

const toolCall = (id: string, tool_name: string, duration_ms: number) =>
  event(id, "tool.result", 0, { session_id: id, trace_id: id, payload: { tool_name, duration_ms } });

test.describe("in a zone five and a half hours from UTC", () => {
  test.use({ timezoneId: "Asia/Kolkata" });
  const ahead = 330 * minuteMs;

  test("cost is by the reader's days, for any range, and a chart is headed by one day's", async ({ page, tenant }) => {
    const today = Math.floor((Date.now() + ahead) / dayMs) * dayMs - ahead;
    // A million of this model's tokens cost $2.50.
    const at = (id: string, millions: number, time: number) =>
      modelCall(id, "gpt-4o", millions * 1e6, { time: new Date(time).toJSON(), labels: { environment: id } });
    await tenant.send([
      at("before", 1, today - dayMs - minuteMs),
      at("early", 2, today - dayMs + minuteMs),
      at("late", 4, today - minuteMs),
      at("today", 8, today + minuteMs),
      at("tomorrow", 16, today + dayMs + minuteMs),
    ]);
    await page.goto(tenant.link("analytics"));
    await expect(region(page, "Cost").locator(".figure")).toHaveText("$37.50");
    const day = new Date(today).toLocaleDateString("en-US", { month: "short", day: "numeric", timeZone: "Asia/Kolkata" });
    await expect(region(page, "Cost by day")).toHaveText(`Cost by day${day}$20.00`);
    await expect(region(page, "By day").getByRole("row")).toHaveText([/Day/, /\$20\.00/, /\$15\.00/, /\$2\.50/]);

    const time = page.getByRole("button", { name: "Time:" });
    for (const [range, cost] of Object.entries({ Today: "$20.00", Yesterday: "$15.00" })) {
      await time.click();
      await page.getByRole("link", { name: range, exact: true }).click();
      await expect(region(page, "By model").getByRole("row", { name: "gpt-4o" })).toContainText(cost);
    }
    await time.click();
    await expect(page.getByText(/The zone is Asia\/(Kolkata|Calcutta)/)).toBeVisible();
    await page.getByLabel("From date").fill(new Date(today + ahead - 2 * dayMs).toJSON().slice(0, 10));
    await page.getByRole("button", { name: "Apply" }).click();
    await expect(region(page, "Cost").locator(".figure")).toHaveText("$17.50");

    await page.getByLabel("Find").fill("late");
    await page.getByRole("option", { name: "Filter by environment" }).click();
    await expect(region(page, "Cost").locator(".figure")).toHaveText("$10.00");
    await page.getByRole("link", { name: "Performance" }).click();
    await expect(region(page, "Operations").locator(".figure")).toHaveText("1");
    await region(page, "By model").getByRole("link").click();
    await expect(rowsOf(page, "Workflows")).toHaveText([/late/]);
  });
});

test("the dearest model and the slowest tool come first, tables sort, and figures stay in view", async ({ page, tenant }) => {
  const long = "a-name-that-goes-on-".repeat(8);
  await tenant.send([
    ...Array.from({ length: 12 }, (_, i) => [
      modelCall(`m${i}`, `${long}${i}`, 5000 + i),
      toolCall(`t${i}`, `${long}${i}`, 10),
      toolCall(`u${i}`, `${long}${i}`, 10),
    ]).flat(),
    modelCall("dear", "gpt-4o", 1000),
    toolCall("slow", "crawl", 9000),
  ]);
  await page.setViewportSize({ width: 1280, height: 800 });
  await page.goto(tenant.link("analytics"));
  const models = region(page, "By model");
  await expect(models.getByRole("link").first()).toHaveText("gpt-4o");
  await models.getByRole("button", { name: "Tokens" }).click();
  await expect(models.getByRole("link").first()).toHaveText(`${long}11`);
  await models.getByRole("button", { name: "Tokens" }).click();
  await page.reload();
  await expect(models.getByRole("link").first()).toHaveText("gpt-4o");

  const overflowing = () => countOverflowing(page.locator(".table"));
  expect(await overflowing()).toBe(0);
  await page.getByRole("link", { name: "Performance" }).click();
  await expect(region(page, "By tool").getByRole("link").first()).toHaveText("crawl");
  expect(await overflowing()).toBe(0);
  await page.setViewportSize({ width: 375, height: 700 });
  await expect.poll(overflowing).toBe(0);
});

test("all anomalies and deliveries can be had, and a cut list says so", async ({ page, tenant, server, target }) => {
  await tenant.send(Array.from({ length: 260 }, (_, i) => toolCall(`t${i}`, "wait", i < 60 ? 90_000 + i : 100 + i)));
  await page.goto(tenant.link("analytics?tab=anomalies"));
  await page.getByRole("button", { name: "Show all 60" }).click();
  await expect(region(page, "Workflows that stand out").getByRole("link")).toHaveCount(60);

  const id = await addWebhook(server, tenant, target.url);
  await tenant.send(chain(110));
  await page.goto(tenant.link(`webhooks?id=${id}`));
  await expect(page.getByText("These are the latest 100.")).toBeVisible();
  await page.getByRole("button", { name: "Show more" }).click();
  await expect(region(page, "Deliveries").locator(".badge")).toHaveCount(110);
});

test("versions compare from old to new in one deployment, and lead to their own tenant's runs", async ({
  page,
  tenant,
  server,
}) => {
  const id = (version: number) => `a-logic-id-that-differs-at-its-end-${version}`;
  const runs = [
    ...codonRun(1, ["draft", "polish"], 1000, { logic_id: id(1) }),
    ...codonRun(3, ["draft", "polish"], 50_000, { logic_id: id(1), version: "1.0", deployment_id: "test" }),
    ...codonRun(2, ["draft", "polish", "check"], 1000.003, { logic_id: id(2) }),
  ];
  await tenant.sendSpans(runs);
  await (await Tenant.create(server)).sendSpans(runs);
  const view = `workloads?id=${id(2)}&owner=${tenant.name}&deployment=prod&versus=${id(1)}`;
  await page.goto(dashboardLink(server, view));
  await expect(page.getByRole("heading", { name: /^From 1\.0 \(.*end-1\) to 2\.0 \(.*end-2\)$/ })).toBeVisible();
  const rows = region(page, "Changes").getByRole("row");
  await expect(rows).toHaveText([/Cost a run/, /^draft 99\d ms →/, /polish/, /check added/, /Whole run/]);
  await expect(rows.nth(1).locator(".badge")).toHaveCount(0);
  await expect(page.getByText("Edges added: polish → check")).toBeVisible();
  await page.getByRole("link", { name: "See 1 run" }).first().click();
  await expect(rowsOf(page, "Workflows")).toHaveCount(1);
});
