import { adminCall, openAsAdmin, test } from "./admin";
import { addWebhook, dashboardLink } from "./common";
import { expect, openPage, region, run } from "./fixtures";
import { event, Tenant } from "./server";

test("a webhook is created, delivered to, disabled and deleted, by a key with both scopes", async ({
  page,
  server,
  tenant,
  target,
}) => {
  const signIn = (key: string) => page.goto(`${server.url}/dashboard?token=${key}#/webhooks`);
  await signIn((await adminCall(server, "POST", "keys", { tenantId: tenant.name, scopes: ["read"] })).key);
  await expect(page.getByText("both the read and the write scope")).toBeVisible();
  await expect(page.getByLabel("Target URL")).toBeHidden();
  await signIn(tenant.key);
  await page.getByLabel("Target URL").fill(target.url);
  await page.getByLabel("policy.blocked").check();
  await page.getByRole("button", { name: "Create webhook" }).click();
  await expect(page.locator(".secret")).toContainText("whsec_");

  await page.getByRole("link", { name: "Deliveries" }).click();
  await tenant.send(run);
  await expect(region(page, "Deliveries")).toContainText(/successpolicy\.blockedsearcher204/);
  await page.getByRole("button", { name: "Disable" }).dblclick({ delay: 150 });
  await expect(region(page, "Webhooks")).toContainText("disabled");
  await page.getByRole("button", { name: "Delete" }).dblclick();
  await page.getByRole("button", { name: "Delete for good" }).click();
  await expect(page.getByText("There are no webhooks yet.")).toBeVisible();
});

test("failed deliveries are sent again, one or all", async ({ page, server, tenant, target }) => {
  target.status = 404;
  const id = await addWebhook(server, tenant, target.url);
  await tenant.send(["a", "b", "c"].map((name) => event(name, "task.updated", 0)));
  await page.goto(tenant.link(`webhooks?id=${id}`));
  const statuses = region(page, "Deliveries").locator(".badge");
  await expect(statuses).toHaveText(["failed", "failed", "failed"]);

  target.status = 503;
  await page.getByRole("button", { name: "Redeliver", exact: true }).first().click();
  await expect(region(page, "Deliveries")).toContainText("The target answered 503. Next attempt");
  target.status = 204;
  await expect(statuses).toHaveText(["success", "failed", "failed"]);
  await page.getByRole("button", { name: "Redeliver all failed" }).click();
  await expect(page.getByText("2 queued again.")).toBeVisible();
  await expect(statuses).toHaveText(["success", "success", "success"]);
});

test("revoking a key shows its webhooks and stops them unless they are kept, and the admin stops any", async ({
  page,
  server,
  tenant,
  target,
}) => {
  const rotated = await Tenant.create(server, tenant.name);
  await addWebhook(server, tenant, `${target.url}/leaked`);
  await addWebhook(server, rotated, `${target.url}/kept`);
  const keyRow = ({ key }: Tenant) => region(page, "Keys").getByRole("row", { name: key.slice(0, 12) });
  const hookRow = (name: string) => region(page, "Webhooks").getByRole("row", { name: `${target.url}/${name}` });
  await openAsAdmin(page, dashboardLink(server, "keys"));

  await keyRow(tenant).getByRole("button", { name: "Revoke" }).click();
  await expect(keyRow(tenant)).toContainText(`This disables 1 webhook:${target.url}/leaked`);
  await page.getByRole("button", { name: "Revoke for good" }).click();
  await expect(keyRow(tenant)).toContainText("1 webhook stopped");
  await expect(hookRow("leaked")).toContainText("disabled key revoked");

  await keyRow(rotated).getByRole("button", { name: "Revoke" }).click();
  await page.getByLabel("Let them go on sending").check();
  await page.getByRole("button", { name: "Revoke for good" }).click();
  await expect(hookRow("kept")).toContainText("enabled key revoked");
  await hookRow("kept").getByRole("button", { name: "Disable" }).click();
  await expect(hookRow("kept")).toContainText("disabled");

  await openPage(page, "Webhooks");
  await expect(page.getByRole("columnheader", { name: "Log" })).toBeVisible();
  await hookRow("leaked").getByRole("button", { name: "Delete" }).click();
  await page.getByRole("button", { name: "Delete for good" }).click();
  await expect(hookRow("leaked")).toBeHidden();
});
