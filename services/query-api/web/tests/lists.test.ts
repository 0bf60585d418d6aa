// The lists of runs and users, the search, and the bar of filters that they share.
import { dashboardLink, download } from "./common";
import { agent, chat, crash, expect, openPage, region, rowsOf, run, said, test, trace } from "./fixtures";
import { call, event, span, traceId } from "./server";

/** A run in which a user asks one question. */
const asked = (n: number, user: string, question: string, input: number) => [
  span([n, 2, 1], "chat", [n, n + 5], { ...chat("gpt-4o", input), "gen_ai.input.messages": said("user", question) }),
  span([n, 1, 0], "invoke_agent desk", [n, n + 10], { ...agent("desk"), "user.id": user }),
];

test("rows say what was asked, and one set of filters serves runs, users and the export", async ({ page, tenant, server }) => {
  await tenant.sendSpans([...asked(11, "ada", "Any rooms?", 90_000), ...asked(12, "bo", "Is it far?", 1000), ...crash]);
  const score = JSON.stringify({ trace_id: traceId(12), name: "thumbs", value: 0 });
  await call(server, "POST", "scores", tenant.key, score, "application/json");
  await page.goto(tenant.link("workflows"));
  const rows = rowsOf(page, "Workflows");
  await expect(rows).toHaveText([/failed.*The prompt is too long.*ada/, /Is it far\?thumbs 0Try the Ritz.*bo/, /Any rooms\?/]);
  await page.getByRole("button", { name: "Cost" }).click();
  await expect(rows.first()).toContainText(/Any rooms.*\$0\.2260/);

  await openPage(page, "Users");
  const users = region(page, "Users").locator("tbody tr");
  await expect(users).toHaveText([/^ada\s*211/, /^bo\s*thumbs 01/]);
  await page.getByRole("button", { name: "Filter" }).click();
  await page.getByLabel("Score").fill("thumbs<0.5");
  await page.getByRole("button", { name: "Apply" }).click();
  await expect(users).toHaveText([/^bo/]);
  await users.getByRole("link").click();
  await expect(rows).toHaveText([/Is it far/]);

  await page.getByRole("button", { name: "Export" }).click();
  const lines = (await download(page, "JSONL")).text.trim().split("\n");
  expect(lines.map((line) => JSON.parse(line).trace_id)).toEqual([traceId(12), traceId(12)]);
});

test("an agent's name as it is shown, and a pasted id, are found", async ({ page, tenant }) => {
  await tenant.send([...run, event("r", "task.updated", 0, { trace_id: "report", source: "agent://report-agent:2.0.0" })]);
  await tenant.sendSpans(trace);
  const find = page.getByLabel("Find");
  for (const [name, row] of Object.entries({ "report-agent:2.0.0": /report-agent/, booker: /concierge/ })) {
    await page.goto(tenant.link("workflows"));
    await find.fill(name);
    await find.press("Enter");
    await expect(rowsOf(page, "Workflows")).toHaveText([row]);
  }
  await find.fill(` ${traceId(1)} `);
  await find.press("Enter");
  await expect(page.getByRole("heading", { name: "concierge" })).toBeVisible();
  await page.goto(tenant.link("workflows"));
  await find.fill("r");
  await page.getByRole("option", { name: "Open the event" }).click();
  await expect(page).toHaveURL(/id=report&event=r/);

  await openPage(page, "Search");
  for (const [text, offer] of Object.entries({ booker: "Filter by agent", [traceId(1)]: "Open the workflow" })) {
    await page.getByLabel("Text").fill(text);
    await expect(page.getByRole("list", { name: "Found" })).toContainText(offer);
  }
  await page.getByLabel("Text").fill("report-agent:2.0.0");
  await page.getByRole("link", { name: "Filter by source" }).click();
  await expect(rowsOf(page, "Results")).toHaveText([/report-agent/]);

  await page.goto(tenant.link("workflows"));
  await page.getByRole("button", { name: "Filter" }).click();
  await page.getByLabel("Agent").fill("searcher");
  await page.getByRole("button", { name: "Apply" }).click();
  await expect(rowsOf(page, "Workflows")).toHaveText([/Plan a trip/]);
});

test("a search marks its match, and applies what was typed or says why not", async ({ page, tenant }) => {
  const note = (id: string, time: string) =>
    event(id, "task.updated", 0, {
      time,
      payload: { log: `${"😀 filler ".repeat(400)}the Blue Door of ${id} ${"x".repeat(900)}` },
    });
  await tenant.send([...run, note("june", "2026-06-05T23:30:00Z"), note("july", "2026-07-05T12:00:00Z")]);
  await page.goto(tenant.link("search"));
  const [rows, text] = [rowsOf(page, "Results"), page.getByLabel("Text")];
  await text.fill('"blue door" ');
  await expect(rows.locator("mark")).toHaveText(["Blue Door", "Blue Door"]);
  await expect(rows.locator(".match")).toHaveText([/filler the Blue Door of july/, /of june/]);
  await expect(rows.locator("mark").first()).toBeInViewport({ ratio: 1 });

  await page.getByRole("button", { name: "Time:" }).click();
  await page.getByLabel("To date").fill("2026-06-05");
  await page.getByLabel("From date").fill("2026-06-06");
  await expect(page.getByRole("alert")).toHaveText("From must be before To.");
  await page.getByLabel("From date").fill("2026-06-05");
  await page.getByRole("button", { name: "Apply" }).click();
  await expect(rows).toHaveText([/of june/]);

  await tenant.send([note("later", "2026-06-05T01:00:00Z")]);
  await text.press("Enter");
  await expect(rows).toHaveText([/of later/, /of june/]);
  await page.getByLabel("Label").fill("env");
  await expect(page.getByText("Write the label as env=value.")).toBeVisible();
});

test("Back finds a list where it was left, and another tenant gets the same search", async ({ page, tenant, server }) => {
  await tenant.send(
    Array.from({ length: 150 }, (_, i) =>
      event(`e${i}`, "task.created", i, { trace_id: `t${i}`, payload: { task: `Job ${i}.` } }),
    ),
  );
  for (const [view, list] of Object.entries({ "workflows?": "Workflows", "search?q=job&range=7d&": "Results" })) {
    await page.goto(dashboardLink(server, `${view}tenant=${tenant.name}`));
    const row = rowsOf(page, list).filter({ hasText: "Job 0." });
    await expect(async () => {
      await region(page, list).evaluate((element) => element.scrollTo(0, element.scrollHeight));
      await expect(row).toBeInViewport({ timeout: 300 });
    }).toPass();
    await row.click();
    await expect(region(page, "Waterfall")).toBeVisible();
    await page.goBack();
    await expect(row).toBeInViewport();
  }
  await page.getByLabel("Tenant").selectOption("");
  await expect(page.getByLabel("Text")).toHaveValue("job");
  await expect(page.getByRole("button", { name: "Time:" })).toContainText("Last 7 days");
});

test("while reads answer 502, rejected events say that they are out of date, and then catch up", async ({ page, tenant }) => {
  await page.goto(tenant.link("overview"));
  await expect(page.getByText("No event has been rejected.")).toBeVisible();
  await page.route("**/rejections?*", (route) => route.fulfill({ status: 502 }));
  await tenant.send([event("bad", "task.exploded", 0)]);
  await expect(page.getByRole("alert")).toContainText("This may be out of date");
  await page.unrouteAll();
  await expect(region(page, "Rejected events")).toContainText("schema invalid");
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("long names leave figures in view, and a phone has every page and the whole explanation", async ({ page, tenant }) => {
  const long = "a-name-that-goes-on-".repeat(8);
  await tenant.sendSpans([...asked(11, long, long, 90_000), ...crash]);
  for (const width of [1280, 375]) {
    await page.setViewportSize({ width, height: 800 });
    for (const view of ["workflows", "users"]) {
      await page.goto(tenant.link(view));
      await expect(page.getByText(/^\$0\.2(260|3)$/)).toBeInViewport({ ratio: 1 });
    }
  }
  await page.getByRole("button", { name: "Pages:" }).click();
  const links = await page.getByRole("navigation", { name: "Pages" }).getByRole("link").all();
  expect(links.length).toBeGreaterThan(9);
  for (const link of links) await expect(link).toBeInViewport({ ratio: 1 });

  await page.goto(tenant.link(`workflows?id=${traceId(7)}`));
  const verdict = region(page, "Explanation").locator(".verdict .cut");
  await expect(verdict).toContainText("The prompt is too long");
  expect(await verdict.evaluate((e) => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight)).toBe(false);
});
