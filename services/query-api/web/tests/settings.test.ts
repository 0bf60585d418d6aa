import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, region, rowsOf, run, test } from "./fixtures";
import { call, event, tokens } from "./server";

test("a webhook is created, delivered to, disabled and deleted, by a key with both scopes", async ({ page, server, tenant }) => {
  const target = createServer((_, reply) => reply.writeHead(204).end()).listen(0, "127.0.0.1");
  await once(target, "listening");
  const url = `http://127.0.0.1:${(target.address() as AddressInfo).port}/hook`;
  const signIn = (key: string) => page.goto(`${server.url}/dashboard?token=${key}#/webhooks`);
  try {
    const reader = await call(
      server,
      "POST",
      "admin/keys",
      tokens.ADMIN_TOKEN,
      JSON.stringify({ tenantId: tenant.name, scopes: ["read"] }),
    );
    await signIn((await reader.json()).key);
    await expect(page.getByText("both the read and the write scope")).toBeVisible();
    await expect(page.getByLabel("Target URL")).toBeHidden();
    await signIn(tenant.key);
    await page.getByLabel("Target URL").fill(url);
    await page.getByLabel("policy.blocked").check();
    await page.getByRole("button", { name: "Create webhook" }).click();
    await expect(page.locator(".secret")).toContainText("whsec_");

    await page.getByRole("link", { name: "Deliveries" }).click();
    await tenant.send(run);
    await expect(async () => {
      await page.getByRole("button", { name: "Refresh the deliveries" }).click();
      await expect(region(page, "Deliveries")).toContainText(/successpolicy\.blockedsearcher204/, { timeout: 500 });
    }).toPass({ timeout: 30_000 });
    await page.getByRole("button", { name: "Disable" }).click();
    await expect(region(page, "Webhooks")).toContainText("disabled");
    await page.getByRole("button", { name: "Delete" }).click();
    await page.getByRole("button", { name: "Delete for good" }).click();
    await expect(page.getByText("There are no webhooks yet.")).toBeVisible();
  } finally {
    target.close().closeAllConnections();
  }
});

test("projects are created, rules are saved, and what they redact is marked", async ({ page, tenant }) => {
  await page.goto(tenant.link("projects"));
  await page.getByLabel("Admin token").fill(tokens.ADMIN_TOKEN);
  await page.getByRole("button", { name: "Continue" }).click();
  await page.getByLabel("Name").fill("Support bot");
  await page.getByLabel("Days to keep them").fill("30");
  await page.getByRole("button", { name: "Create project" }).click();
  await expect(page.getByRole("row", { name: /Support bot/ })).toContainText("30 days");

  await page.getByRole("row", { name: /Any/ }).getByRole("link", { name: "Rules" }).click();
  await page.getByLabel("Tenant of the rules").fill(tenant.name);
  await expect(page.getByRole("heading", { name: tenant.name })).toBeVisible();
  await page.getByLabel("Field paths").fill(" pin \n\n");
  await page.getByRole("button", { name: "Add a pattern" }).click();
  await page.getByLabel("Pattern name").fill("card");
  await page.getByLabel("Regular expression").fill("(");
  await page.getByRole("button", { name: "Save the rules" }).click();
  await expect(page.getByRole("alert")).toBeVisible();
  await page.getByLabel("Regular expression").fill("card-\\d+");
  await page.getByRole("button", { name: "Save the rules" }).click();
  await expect(page.getByText("Saved.")).toBeVisible();

  // The rules take up to a second to reach ingest.
  let attempt = 0;
  await expect(async () => {
    const id = `try-${attempt++}`;
    const payload = { pin: "1234", note: "card-42", tooLongForAList: "x".repeat(1000) };
    await tenant.send([event(id, "task.updated", 0, { session_id: id, payload })]);
    await page.goto(tenant.link(`sessions?id=${id}&event=${id}`));
    await expect(page.locator(".redactions")).toContainText(/pin.*card|card.*pin/, { timeout: 3000 });
  }).toPass({ timeout: 30_000 });
  await expect(rowsOf(page, "Events").locator(".event-line")).toContainText("redacted");
});

test("audit bundles and the archive are downloaded", async ({ page, tenant }) => {
  await tenant.send(run);
  const save = async (view: string, button: string) => {
    await page.goto(tenant.link(view));
    const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: button }).click()]);
    return { name: file.suggestedFilename(), text: await readFile(await file.path(), "utf8") };
  };
  for (const [view, name, count] of [
    ["sessions?id=fetcher", "fetcher", 2],
    ["workflows?id=trc", "trc", run.length],
  ] as const) {
    const bundle = await save(view, "Audit bundle");
    expect(bundle.name).toBe(`${name}-audit-bundle.json`);
    expect(JSON.parse(bundle.text).manifest.event_count).toBe(count);
  }
  const archive = await save("overview", "JSONL");
  expect(archive.name).toMatch(/^aep-events-.*\.v1\.jsonl$/);
  expect(archive.text.trim().split("\n")).toHaveLength(run.length);
});
