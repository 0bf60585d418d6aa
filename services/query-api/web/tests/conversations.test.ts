import { axeViolations, download } from "./common";
import { expect, region, rowsOf, test } from "./fixtures";
import { span, traceId } from "./server";

const text = (role: string, content: string) => ({ role, parts: [{ type: "text", content }] });

interface Turn {
  history?: object[];
  question: string;
  order: string;
  error?: string;
  waits?: true;
}

/** A run in which a model asks for a refund, and then says "Done". */
function turn(trace: number, conversation: string, { history = [], question, order, error, waits }: Turn) {
  const at = (from: number, to: number): [number, number] => [trace * 1000 + from, trace * 1000 + to];
  const asks = { role: "assistant", parts: [{ type: "tool_call", id: "c", name: "refund", arguments: { order } }] };
  const prompt = [text("system", "Be brief."), ...history, text("user", question)];
  const chat = (input: object[], output: object) => ({
    "gen_ai.operation.name": "chat",
    "gen_ai.request.model": "gpt-4o",
    "gen_ai.usage.input_tokens": 1000,
    "gen_ai.input.messages": JSON.stringify(input),
    "gen_ai.output.messages": JSON.stringify([output]),
  });
  const tool = {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "refund",
    "gen_ai.tool.call.arguments": JSON.stringify({ order }),
    ...(waits ? { "error.type": "GraphInterrupt" } : !error && { "gen_ai.tool.call.result": "refunded" }),
  };
  const agent = {
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.agent.name": "support",
    "gen_ai.conversation.id": conversation,
  };
  const steps = [
    span([trace, 2, 1], "chat", at(10, 100), chat(prompt, asks)),
    span([trace, 3, 1], "execute_tool refund", at(110, 200), tool, error),
    span([trace, 4, 1], "chat", at(210, 300), chat([...prompt, asks], text("assistant", "Done"))),
  ];
  return [...steps.slice(0, error || waits ? 2 : 3), span([trace, 1, 0], "invoke_agent support", at(0, 400), agent, error)];
}

test("a conversation reads top to bottom, and grows as its runs arrive", async ({ page, tenant }) => {
  await tenant.sendSpans(turn(1, "chat", { question: "<b>yes</b>", order: "A1" }));
  await page.goto(tenant.link("conversations"));
  await rowsOf(page, "Conversations").getByText("<b>yes</b>").click();
  const said = region(page, "Transcript").getByRole("listitem");
  await expect(said).toHaveText([/Instructions/, /user<b>yes<\/b>/, /refund.*A1/, /Done/]);

  const history = [text("user", "<b>yes</b>"), text("assistant", "Done")];
  await tenant.sendSpans(turn(2, "chat", { history, question: "<b>yes</b>", order: "B2", waits: true }));
  await tenant.sendSpans(turn(3, "chat", { history, question: "Approved", order: "C3" }));
  await expect(said).toHaveText([/Instructions/, /yes/, /A1/, /Done/, /yes/, /B2/, /Approved/, /C3/, /Done/]);
  await said.getByText("refund").first().click();
  await expect(said.getByText("refunded").first()).toBeVisible();
  await expect(page.getByRole("article", { name: "Turn 2" })).toContainText(/waiting.*\$0\.0025.*Resumed by turn 3/);
  expect(await axeViolations(page)).toEqual([]);

  await page.getByRole("link", { name: "Turn 2", exact: true }).click();
  await page.getByRole("link", { name: "The next run" }).click();
  await expect(page.locator(".summary-header")).toContainText(traceId(3));
  await page.getByRole("link", { name: "Read all turns" }).click();
  await expect(page.getByRole("article")).toHaveCount(3);
});

test("a long conversation shows its later turns on request", async ({ page, tenant }) => {
  await tenant.sendSpans(Array.from({ length: 52 }, (_, i) => turn(i + 1, "long", { question: `Q${i}`, order: "A1" })).flat());
  await page.goto(tenant.link("conversations?id=long"));
  await page.getByRole("button", { name: "Show later turns (2 more)" }).click();
  await expect(page.getByRole("article")).toHaveCount(52);
  await expect(page.getByText("Instructions")).toHaveCount(1);
});

test("a failed run is set beside a good one, and saved as a test case", async ({ page, tenant }) => {
  await tenant.sendSpans(turn(1, "a", { question: "Refund it", order: "A1", error: "No such order" }));
  await page.goto(tenant.link(`workflows?id=${traceId(1)}`));
  await page.getByRole("link", { name: "Compare with a good run" }).click();
  await expect(page.getByRole("heading", { name: "There is no good run to compare with" })).toBeVisible();

  await tenant.sendSpans(turn(2, "b", { question: "Refund it", order: "B2" }));
  await page.reload();
  const parting = page.getByRole("listitem").filter({ hasText: "They first part here" });
  await expect(parting.locator("del")).toHaveText(["A1", "No such order"]);
  await expect(parting.locator("ins")).toHaveText(["B2", "refunded"]);
  await expect(page.getByText("only in B")).toHaveCount(1);
  expect(await axeViolations(page)).toEqual([]);
  await page.getByRole("link", { name: "Swap" }).click();
  await expect(region(page, "Run B")).toContainText("failed");

  await page.goto(tenant.link("workflows?status=failed"));
  await page.getByRole("button", { name: "Export" }).click();
  const saved = JSON.parse((await download(page, "Regression set")).text);
  expect(saved).toMatchObject({ input: "Refund it", failure: "No such order", tool_calls: [{ name: "refund" }] });
});
