import { adminCall, openAsAdmin, test } from "./admin";
import { addWebhook, dashboardLink } from "./common";
import { expect, region, run } from "./fixtures";
import { event, Tenant } from "./server";

test("a refused key is told apart: revoked, mistyped or write-only", async ({ page, server, tenant }) => {
  const writeOnly = (await adminCall(server, "POST", "keys", { tenantId: tenant.name, scopes: ["write"] })).key;
  await tenant.revoke();
  await page.goto(`${server.url}/dashboard`);
  for (const [key, reason] of [
    [tenant.key, "has been revoked"],
    [writeOnly.slice(0, -1), "no such key"],
    [writeOnly, "lacks the read scope"],
  ]) {
    await page.getByLabel("Dashboard token or read key").fill(key);
    await page.keyboard.press("Enter");
    await expect(page.getByRole("alert")).toContainText(reason);
  }
});

test("a mistake in a form is named by the field's own label", async ({ page, tenant }) => {
  const long = "x".repeat(300);
  const refused = async (fields: Record<string, string>, button: string, problem: string) => {
    for (const [label, value] of Object.entries(fields)) await page.getByLabel(label).fill(value);
    await page.getByRole("button", { name: button }).click();
    await expect(page.getByRole("alert").last()).toContainText(problem);
  };
  await openAsAdmin(page, tenant.link("keys"));
  await refused({ Label: "a", "For tenant": long }, "Create key", "“For tenant” is required, and must be");
  await refused({ Label: long, "For tenant": tenant.name }, "Create key", "“Label” must be");
  await page.goto(tenant.link("projects"));
  await refused({ Name: "a", "Days to keep them": "99999" }, "Create project", "“Days to keep them” must be");
  await page.goto(tenant.link(`projects?id=default&owner=${tenant.name}`));
  await refused({ "Field paths": "pin\n$.card" }, "Save the rules", "In “Field paths”, $.card must be");
  await page.getByRole("button", { name: "Add a pattern" }).click();
  const pattern = { "Field paths": "", "Pattern name": "my card", "Regular expression": "(" };
  await refused(pattern, "Save the rules", "The “Pattern name” my card must be");
  await refused({ "Pattern name": "card" }, "Save the rules", "The “Regular expression” of card is not in RE2");
  await page.goto(tenant.link("webhooks"));
  await refused({ "Target URL": "ftp://127.0.0.1/" }, "Create webhook", "“Target URL” must be");
  for (const type of ["alert.fired", "alert.cleared", "session.failed", "session.stalled"]) await page.getByLabel(type).uncheck();
  await refused({ "Target URL": "http://127.0.0.1:1/" }, "Create webhook", "“Send on” must be");
});

test("a project is edited without undoing another's change, and deleted once its keys are revoked", async ({
  page,
  server,
  tenant,
}) => {
  const { project } = await adminCall(server, "POST", "projects", { tenantId: tenant.name, name: tenant.name, eventQuota: 50 });
  const key = await adminCall(server, "POST", "keys", { tenantId: tenant.name, projectId: project.id });
  const row = page.getByRole("row", { name: project.id });
  const panel = region(page, "Edit the project");
  await openAsAdmin(page, tenant.link("projects"));
  await row.getByRole("link", { name: "Edit or delete" }).click();
  await expect(panel).toContainText("first revoke its 1 key");
  await adminCall(server, "PATCH", `projects/${project.id}`, { eventsPerSecond: 77 });
  await panel.getByLabel("Name").fill("Renamed");
  await panel.getByLabel("Most events").fill("");
  await panel.getByLabel("Days to keep them").fill("7");
  await panel.getByRole("button", { name: "Save" }).click();
  await expect(row).toContainText(/^Renamed.*no limit777 days/);

  await adminCall(server, "DELETE", `keys/${key.id}`);
  await page.reload();
  await row.getByRole("link", { name: "Edit or delete" }).click();
  await panel.getByRole("button", { name: "Delete the project" }).click();
  await expect(panel).toContainText("Its events stay until they are 7 days old.");
  await panel.getByRole("button", { name: "for good" }).click();
  await expect(row).toBeHidden();
});

test("among nine webhooks, deliveries open in view and reach their final state", async ({ page, server, tenant, target }) => {
  for (let i = 0; i < 9; i++) await addWebhook(server, tenant, target.url + i);
  await tenant.send(run.slice(0, 3));
  await page.setViewportSize({ width: 1280, height: 720 });
  await page.goto(tenant.link("webhooks"));
  await expect(region(page, "Webhooks")).toContainText("Every event, but not session.failed or session.stalled");
  await expect(region(page, "New webhook")).toContainText("It leaves out alerts, session.failed and session.stalled");
  await page.getByRole("link", { name: "Deliveries" }).first().click();
  const statuses = region(page, "Deliveries").locator(".badge");
  await expect(statuses).toHaveText(["success", "success", "success"]);
  await expect(statuses.last()).toBeInViewport();

  target.status = 503;
  await tenant.send([event("late", "task.updated", 0)]);
  await expect(statuses.first()).toHaveText("pending");
  target.status = 204;
  await expect(statuses.first()).toHaveText("success");
});

test("the switcher lists a new tenant while another is in view, and keeps the focus under arrow keys", async ({
  page,
  server,
  tenant,
}) => {
  await page.goto(dashboardLink(server, `sessions?tenant=${tenant.name}`));
  const switcher = page.getByLabel("Tenant", { exact: true });
  await expect(switcher).toHaveValue(tenant.name);
  const later = [await Tenant.create(server, `${tenant.name}-a`), await Tenant.create(server, `${tenant.name}-b`)];
  await expect(switcher).toContainText(`${tenant.name}-b`);
  await switcher.focus();
  for (const { name } of later) {
    await page.keyboard.press("ArrowDown");
    await expect(page).toHaveURL(new RegExp(`tenant=${name}$`));
    await expect(switcher).toBeFocused();
  }
});
