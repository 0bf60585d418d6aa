// What a run's page says of the server's reading.
import type { Page } from "@playwright/test";
import { agent, chat, crash, expect, inspector, region, rowsOf, test, trace } from "./fixtures";
import { attributesOf, event, span, spanEvent, traceId } from "./server";

const exchange = (page: Page) => region(page, "Question and outcome");
const messages = (page: Page) => page.getByRole("list", { name: "Messages" }).getByRole("listitem");
const linkToSpan = (trace: number, id: number) => `workflows?id=${traceId(trace)}&event=${spanEvent(trace, id)}`;

test("a run opens with its question, and its answer or why it failed", async ({ page, tenant }) => {
  await tenant.sendSpans([...trace, ...crash]);
  await page.goto(tenant.link(`workflows?id=${traceId(1)}`));
  await expect(page.getByRole("heading", { level: 1 })).toHaveText("concierge");
  await expect(exchange(page)).toHaveText("AskedFind a <b>hotel</b>AnsweredTry the Ritz");

  await page.goto(tenant.link(`workflows?id=${traceId(7)}`));
  await expect(page.locator(".summary-header")).toContainText("Userada");
  await expect(rowsOf(page, "Waterfall").getByRole("img", { name: "failed" })).toHaveCount(2);
  await expect(exchange(page).getByText("plan.py")).toBeHidden();
  await exchange(page).getByText("Traceback", { exact: true }).click();
  await expect(exchange(page).getByText("plan.py")).toBeVisible();
  await exchange(page).getByRole("link", { name: "The prompt is too long", exact: true }).click();
  await expect(inspector(page)).toContainText("Failed · not recoveredThe prompt is too long");
  await expect(inspector(page).getByRole("list", { name: "Marks" })).toHaveText("The sender dropped 3 attributes.");
});

test("a failure that was recovered from is listed, and an interrupt is a wait", async ({ page, tenant }) => {
  const tool = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "book" };
  await tenant.sendSpans([
    span([2, 2, 1], "execute_tool", [10, 20], tool, "No rooms"),
    span([2, 3, 1], "chat", [30, 40], chat("gpt-4o-mini", 10)),
    span([2, 4, 1], "execute_tool", [50, 60], tool, "GraphInterrupt(May I book?)"),
    span([2, 1, 0], "invoke_agent", [0, 70], agent("concierge")),
  ]);
  await page.goto(tenant.link(`${linkToSpan(2, 4)}&tab=tree`));
  await expect(page.getByRole("list", { name: "Failures", exact: true }).getByRole("link")).toHaveText([
    /book: No roomsrecovered$/,
  ]);
  await expect(rowsOf(page, "Agents")).toHaveText([/travel 1.*waiting/, /concierge 1.*waiting/]);
  await expect(inspector(page)).toContainText("It handed over to a person.");
  await page.getByRole("link", { name: "Waterfall" }).click();
  await expect(region(page, "Waterfall").locator('.bar[data-tone="failure"]')).toHaveCount(1);
});

test("the waterfall and the timeline pair events alike, as they arrive", async ({ page, tenant }) => {
  const weather = (id: string, type: string, at: number, payload: object) =>
    event(id, type, at, { payload: { tool_name: "weather", call_id: id[0], ...payload } });
  await tenant.send([
    weather("paris", "tool.called", 0, { arguments: { city: "Paris" } }),
    weather("r-result", "tool.result", 3000, { result: "sun" }),
  ]);
  await page.goto(tenant.link("workflows?id=trc"));
  await expect(rowsOf(page, "Waterfall")).toHaveText([/ses/, /Paris.*not ended/, /sun/]);
  const update = page.waitForResponse(/steps\?.*after=/);
  await tenant.send([
    weather("rome", "tool.called", 1000, { arguments: { city: "Rome" } }),
    weather("p-result", "tool.result", 30_000, { result: "rain" }),
  ]);
  expect((await (await update).json()).whole).toBe(false);
  await expect(rowsOf(page, "Waterfall")).toHaveText([/ses/, /Paris30 s/, /Rome2 s/]);

  await page.goto(tenant.link("sessions?id=ses&event=r-result"));
  await expect(page.locator(".event-line")).toHaveText([/Paris/, /Rome/, /city: Rome sun2 s/, /city: Paris rain30 s/]);
  await page.getByRole("link", { name: "weather city: Rome" }).click();
  await expect(page).toHaveURL(/event=rome/);
});

test("a conversation marks thinking, cache writes and the call that each result answers, and fetches no image", async ({
  page,
  tenant,
}) => {
  const pixel =
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const images = [pixel, `${tenant.link()}/tracker.png`, `data:image/svg+xml;base64,${btoa("<svg/>")}`];
  const asks = (id: string, city: string) => ({ type: "tool_call", id, name: "weather", arguments: { city } });
  const answers = (id: string, response: string) => ({ role: "tool", parts: [{ type: "tool_call_response", id, response }] });
  const thought = [
    { type: "reasoning", content: "Rome is drier" },
    { type: "text", content: "Go to Rome" },
  ];
  await tenant.sendSpans([
    span([3, 1, 0], "chat", [0, 100], {
      ...chat("claude-sonnet-4-5", 3000),
      "gen_ai.usage.cache_creation.input_tokens": 2000,
      "gen_ai.input.messages": JSON.stringify([
        { role: "user", content: images.map((url) => ({ type: "image_url", image_url: { url } })) },
        { role: "assistant", parts: [asks("p", "Paris"), asks("r", "Rome")] },
        answers("r", "sun"),
        answers("p", "rain"),
      ]),
      "gen_ai.output.messages": JSON.stringify([{ role: "assistant", parts: thought }]),
    }),
  ]);
  await page.goto(tenant.link(linkToSpan(3, 1)));
  await expect(messages(page)).toHaveText([/user/, /assistant/, /Answers.*Rome.*sun/, /Answers.*Paris.*rain/, /Go to Rome/]);
  await expect(inspector(page).getByRole("note", { name: "Thinking" })).toHaveText("Thinking Rome is drier");
  await expect(inspector(page)).toContainText("3,000 in (2,000 written to cache), 100 out");
  await expect(page.locator("main img")).toHaveAttribute("src", pixel);
  await expect(page.locator("main img")).toHaveJSProperty("naturalWidth", 1);
});

test("messages that come in log records join their span, and add no step", async ({ page, tenant }) => {
  const call = span([4, 1, 0], "chat", [0, 100], { "gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o-mini" });
  await tenant.sendSpans([call]);
  await page.goto(tenant.link(linkToSpan(4, 1)));
  await expect(inspector(page).locator(".json").first()).toBeVisible();
  const body = { kvlistValue: { values: attributesOf({ content: "Is it raining?" }) } };
  await tenant.sendLogs([
    { traceId: call.traceId, spanId: call.spanId, timeUnixNano: call.startTimeUnixNano, eventName: "gen_ai.user.message", body },
  ]);
  await expect(messages(page)).toHaveText([/userIs it raining\?/]);
  await expect(page.getByText("2 events")).toBeVisible();
  await expect(rowsOf(page, "Waterfall")).toHaveText([/travel/, /gpt-4o-mini/]);
});

test("a session of two traces leads to the chosen event's, which counts only its own", async ({ page, tenant }) => {
  const second = { trace_id: "second" };
  await tenant.send([
    ...["task.created", "task.updated", "task.completed"].map((type, i) => event(`a${i}`, type, i)),
    event("b0", "task.created", 100, second),
    event("b1", "task.failed", 150, { ...second, payload: { error: "Out of seats" } }),
  ]);
  await page.goto(tenant.link("sessions?id=ses&event=b1"));
  await page.locator(".summary-header").getByRole("link", { name: "second" }).click();
  await expect(exchange(page)).toContainText("Out of seats");
  await page.getByRole("link", { name: "Agent tree" }).click();
  await expect(rowsOf(page, "Agents")).toHaveText([/failed2––50 ms/]);
  await page.goto(tenant.link("workflows?id=trc&tab=tree"));
  await expect(rowsOf(page, "Agents")).toHaveText([/completed3––2 ms/]);
});

test("a session's graph shows where causes go on in another session, and the chain follows them", async ({ page, tenant }) => {
  const lead = { session_id: "lead" };
  await tenant.send([
    event("first", "task.created", 0, { ...lead, payload: { task: "The very first" } }),
    event("handoff", "handoff.started", 1, { ...lead, causation_id: "first" }),
    event("own", "task.created", 2, { causation_id: "handoff" }),
  ]);
  await page.goto(tenant.link("sessions?id=ses&tab=graph&event=own"));
  await expect(page.locator(".node").filter({ hasText: "cross-session" })).toContainText("has earlier causes");
  await region(page, "Causation graph").press("ArrowLeft");
  await expect(page).toHaveURL(/event=handoff/);
  await expect(inspector(page).getByRole("list", { name: "Causes" })).toContainText("The very first");
});

test("a timeline is searched by subject, source and label too", async ({ page, tenant }) => {
  await tenant.send([
    event("a", "task.updated", 0, { subject: "order-17" }),
    event("b", "task.updated", 1, { source: "agent://billing" }),
    event("c", "task.updated", 2, { labels: { region: "eu" } }),
  ]);
  await page.goto(tenant.link("sessions?id=ses"));
  for (const [text, id] of Object.entries({ "order-17": "a", billing: "b", "region=eu": "c" })) {
    await page.getByLabel("Search events").fill(text);
    await expect(page).toHaveURL(new RegExp(`q=${encodeURIComponent(text)}`));
    await expect(rowsOf(page, "Events")).toHaveCount(1);
    await page.getByRole("button", { name: "Next" }).click();
    await expect(page).toHaveURL(new RegExp(`event=${id}`));
  }
});
