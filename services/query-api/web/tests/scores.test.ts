import { dashboardLink } from "./common";
import { expect, region, test } from "./fixtures";
import { call, event, type Server, type Tenant, tokens } from "./server";

const turn = (trace_id: string, at: number, payload: object) =>
  event(trace_id, "task.created", at, { session_id: trace_id, trace_id, payload });

const give = (server: Server, tenant: Tenant, scores: object[]) =>
  call(server, "POST", "scores/batch", tenant.key, JSON.stringify(scores));

test("a reader's thumb and note replace their earlier ones, beside the scores of others", async ({ page, server, tenant }) => {
  await tenant.send([turn("a", 0, {})]);
  await give(server, tenant, [
    { trace_id: "a", name: "relevance", value: 0.25, category: "fail", comment: "<b>Off</b> the point" },
  ]);
  await page.goto(tenant.link("workflows?id=a"));
  const scores = page.getByRole("list", { name: "Scores of this run" }).getByRole("listitem");
  await expect(scores).toHaveText([/relevance 0.25 fail<b>Off<\/b> the point/]);

  await page.getByRole("button", { name: "Good run" }).click();
  await page.getByLabel("Note").fill("Wrong flight");
  await expect(page.getByRole("button", { name: "Save note" })).toBeEnabled();
  await page.keyboard.press("Enter");
  await expect(scores.first()).toContainText("thumbs upWrong flight");
  await page.reload();
  await page.getByRole("button", { name: "Bad run" }).click();
  await expect(page.getByRole("button", { name: "Bad run", pressed: true })).toBeVisible();
  await expect(scores).toHaveText([new RegExp(`thumbs downWrong flight key ${tenant.key.slice(0, 8)}`), /relevance/]);
});

test("a reader who may not edit sees scores, and no thumbs or erasure", async ({ page, server, tenant }) => {
  await tenant.send([turn("a", 0, { user_id: "ann" })]);
  await give(server, tenant, [{ trace_id: "a", name: "verdict", value: "bad" }]);
  await page.goto(dashboardLink(server, `workflows?id=a&owner=${tenant.name}`));
  await expect(region(page, "Feedback")).toContainText("verdict bad");
  await expect(region(page, "Feedback").getByRole("button")).toHaveCount(0);
  await page.goto(`${server.url}/dashboard#/users?tenant=${tenant.name}`);
  await expect(region(page, "Users")).toContainText("verdict bad");
  await expect(page.getByRole("button", { name: "Erase" })).toHaveCount(0);
});

test("a score is followed from release to release, and leads to its runs", async ({ page, server, tenant }) => {
  await tenant.send([turn("a", -7_200_000, { release: "f00d" }), turn("b", 0, { release: "beef", conversation_id: "c" })]);
  await give(server, tenant, [
    { trace_id: "a", name: "reward", value: 1 },
    { trace_id: "b", name: "reward", value: true },
    { conversation_id: "c", name: "reward", value: 0, comment: "Not refunded" },
    { trace_id: "b", name: "verdict", value: "bad" },
  ]);
  await page.goto(tenant.link("scores"));
  await expect(region(page, "reward by release").getByRole("row")).toHaveText([/Release/, "beef0.5-0.52", "f00d1–1"]);
  await expect(region(page, "verdict by release")).toContainText("beefbad 100%");
  await expect(page.getByRole("list", { name: "Latest scores" })).toContainText("Not refunded");
  await page.getByRole("link", { name: "f00d" }).click();
  await expect(page).toHaveURL(/#\/workflows\?(?=.*score=reward)(?=.*release=f00d)/);
});

test("an admin erases a user from the list of users", async ({ page, tenant }) => {
  await tenant.send([turn("a", 0, { user_id: "ann" }), turn("d", 1, { user_id: "dan" })]);
  await page.addInitScript((token) => sessionStorage.setItem("aep.admin-token", token), tokens.ADMIN_TOKEN);
  await page.goto(tenant.link("users"));
  const ann = page.getByRole("row", { name: /^ann/ });
  await ann.getByRole("button", { name: "Erase" }).click();
  await ann.getByRole("button", { name: "Erase for good" }).click();
  await expect(region(page, "Users").getByRole("link")).toHaveText(["dan"], { timeout: 15_000 });
});
