import { expect, indicator, rowsOf, run, test } from "./fixtures";
import { event, Tenant, tokens } from "./server";

test("a key signs in, sees only its tenant, and is thrown out when revoked", async ({ page, server, tenant }) => {
  await tenant.send([event("a", "task.created", 0, { session_id: "mine" })]);
  await (await Tenant.create(server)).send([event("a", "task.created", 0, { session_id: "theirs" })]);
  await page.goto(`${server.url}/dashboard`);
  const field = page.getByLabel("Dashboard token or read key");
  await field.fill("wröng…");
  await field.press("Enter");
  await expect(page.getByRole("alert")).toContainText("no such key");
  await field.fill(` ${tenant.key} `);
  await field.press("Enter");
  await expect(rowsOf(page, "Workflows")).toHaveText([/mine/]);
  await page.reload();
  await expect(indicator(page)).toHaveText("Live");
  await tenant.revoke();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
});

test("a token link signs in and leaves the address; tenants can be told apart", async ({ page, server, tenant }) => {
  const other = await Tenant.create(server);
  for (const owner of [tenant, other])
    await owner.send([event("a", "task.created", 0, { session_id: "twin", payload: { task: owner.name } })]);
  await page.goto(`${server.url}/dashboard?token=${tokens.DASHBOARD_TOKEN}#/sessions?id=twin`);
  await expect(page).toHaveURL(`${server.url}/dashboard#/sessions?id=twin`);
  await page.getByRole("link", { name: other.name, exact: true }).click();
  await expect(rowsOf(page, "Events")).toHaveText([new RegExp(other.name)]);
  await tenant.send([event("b", "task.updated", 1, { session_id: "twin", tenant_id: other.name })]);
  await other.send([event("c", "task.completed", 2, { session_id: "twin" })]);
  await expect(rowsOf(page, "Events")).toHaveText([/task\.created/, /task\.completed/]);

  await page.getByLabel("Tenant").selectOption(tenant.name);
  await expect(rowsOf(page, "Sessions")).toHaveText([/running.*twin/]);
  await page.getByRole("button", { name: "Use the dark theme" }).click();
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.reload();
  await expect(page.getByRole("heading", { name: "Sign in" })).toBeVisible();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
});

test("the admin token creates and revokes keys", async ({ page, server }) => {
  await page.goto(`${server.url}/dashboard#/keys`);
  await page.getByLabel("Admin token").fill(tokens.ADMIN_TOKEN);
  await page.getByRole("button", { name: "Continue" }).click();
  await page.getByLabel("Label").fill("from the page");
  await page.getByLabel("For tenant").fill("made-here");
  await page.getByRole("button", { name: "Create key" }).click();
  const headers = { Authorization: `Bearer ${await page.locator(".secret").innerText()}` };
  expect(await (await fetch(`${server.url}/whoami`, { headers })).json()).toMatchObject({ tenant_id: "made-here" });

  const row = page.getByRole("row", { name: /from the page/ });
  await row.getByRole("button", { name: "Revoke" }).click();
  await row.getByRole("button", { name: "Revoke for good" }).click();
  await expect(row).toContainText("revoked");
  expect((await fetch(`${server.url}/whoami`, { headers })).status).toBe(401);
});

test("a link to another tenant's item is not answered with the key's own of the same id", async ({ page, server, tenant }) => {
  const other = await Tenant.create(server);
  for (const owner of [tenant, other]) await owner.send(run);
  for (const view of [
    "sessions?id=planner&owner=",
    "workflows?id=trc&owner=",
    "workloads?id=logic-1&owner=",
    "sessions?id=planner&tenant=",
  ]) {
    await page.goto("about:blank");
    await page.goto(tenant.link(view + other.name));
    await expect(page.getByRole("heading", { name: "Not yours" })).toBeVisible();
    await expect(page.getByRole("main")).not.toContainText("planner");
  }
  await page.getByRole("link", { name: `Go on as ${tenant.name}` }).click();
  await rowsOf(page, "Sessions").filter({ hasText: "planner" }).click();
  await expect(rowsOf(page, "Events").first()).toContainText("Plan a trip");
});
