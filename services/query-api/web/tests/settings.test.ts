import type { Page } from "@playwright/test";
import { adminCall, openAsAdmin, test } from "./admin";
import { download } from "./common";
import { expect, openPage, rowsOf, run } from "./fixtures";
import { call, event, type Server, Tenant, tokens } from "./server";

const save = (page: Page) => page.getByRole("button", { name: "Save the rules" }).click();
const savedFields = async (server: Server, tenant: Tenant): Promise<string[]> =>
  (await adminCall(server, "GET", `projects/default/redaction?tenant=${tenant.name}`)).fields;

test("a key made on the page is in its tenant's project, whose rules redact and mark its events", async ({
  page,
  server,
  tenant,
}) => {
  await openAsAdmin(page, tenant.link("projects"));
  await page.getByLabel("Name").fill("Support bot");
  await page.getByLabel("Days to keep them").fill("30");
  await page.getByRole("button", { name: "Create project" }).click();
  const project = page.getByRole("row", { name: /Support bot/ });
  await expect(project).toContainText("30 days");

  await project.getByRole("link", { name: "Add rules" }).click();
  await expect(page.getByText("They redact nothing yet")).toBeVisible();
  await page.getByLabel("Field paths").fill(" pin \n\n");
  await page.getByRole("button", { name: "Add a pattern" }).click();
  await page.getByLabel("Pattern name").fill("card");
  await page.getByLabel("Regular expression").fill("(");
  await save(page);
  await expect(page.getByRole("alert")).toContainText("RE2");
  await page.getByLabel("Regular expression").fill("card-\\d+");
  await save(page);
  await expect(page.getByText(`Saved for ${tenant.name}.`)).toBeVisible();
  await expect(project).toContainText("2 rules");

  await openPage(page, "Keys");
  await page.getByLabel("Label").fill("support");
  await expect(page.getByText("Its events are redacted by these rules.")).toBeVisible();
  await page.getByRole("button", { name: "Create key" }).click();
  await expect(page.getByRole("row", { name: /^support/ })).toContainText("Support bot redacts");
  const key = await page.locator(".secret").innerText();
  const payload = { pin: "1234", note: "card-42", tooLongForAList: "x".repeat(1000) };
  await call(server, "POST", "events", key, JSON.stringify(event("e", "task.updated", 0, { payload })));
  await page.goto(`${server.url}/dashboard#/sessions?id=ses&event=e`);
  await expect(page.locator(".redactions")).toContainText(/pin.*card|card.*pin/);
  await expect(rowsOf(page, "Events").locator(".event-line")).toContainText("redacted");
});

test("among several projects of a tenant, a key's must be chosen", async ({ page, server, tenant }) => {
  for (const name of ["First", "Second"]) await adminCall(server, "POST", "projects", { tenantId: tenant.name, name });
  await openAsAdmin(page, tenant.link("keys"));
  const project = page.getByRole("combobox", { name: "Project" });
  await expect(project.getByRole("option")).toHaveText(["Choose one", "Second", "First", "Default Project"]);
  await page.getByLabel("Label").fill(tenant.name);
  await page.getByRole("button", { name: "Create key" }).click();
  await expect(project).toBeFocused();
  await project.selectOption("First");
  await page.getByRole("button", { name: "Create key" }).click();
  await expect(page.getByRole("row", { name: new RegExp(`^${tenant.name}`) })).toContainText("First");
});

test("the built-in project shows each tenant's retention", async ({ page, server, tenant }) => {
  await adminCall(server, "PATCH", "projects/default", { tenantId: tenant.name, retentionDays: 30 });
  await openAsAdmin(page, `${server.url}/dashboard#/projects`);
  await expect(page.getByRole("row", { name: /Default Project/ })).toContainText(`30 days in ${tenant.name}, else ever`);
});

test("the built-in project's rules go to the tenant that is typed, and replace none unseen", async ({ page, server, tenant }) => {
  const other = await Tenant.create(server);
  await adminCall(server, "PUT", `projects/default/redaction?tenant=${other.name}`, { fields: ["theirs"] });
  await openAsAdmin(page, `${server.url}/dashboard#/projects`);
  await page.getByRole("link", { name: "Add rules for a tenant" }).click();
  await page.getByLabel("Field paths").fill("pin");
  await page.getByLabel("Tenant of the rules").fill(tenant.name);
  await page.keyboard.press("Enter");
  await expect(page.getByText(`Saved for ${tenant.name}.`)).toBeVisible();
  await expect(page.getByRole("link", { name: `1 rule for ${tenant.name}` })).toBeVisible();

  await page.getByLabel("Tenant of the rules").fill(other.name);
  await save(page);
  await expect(page.getByRole("alert")).toContainText(`Not saved. The tenant ${other.name} has rules here already.`);
  expect([await savedFields(server, tenant), await savedFields(server, other)]).toEqual([["pin"], ["theirs"]]);
  await page.getByRole("link", { name: `1 rule for ${other.name}` }).click();
  await expect(page.getByLabel("Field paths")).toHaveValue("theirs");
});

test("of two tabs that edit the same rules, the second is told, and can keep both", async ({ page, context, server, tenant }) => {
  const second = await context.newPage();
  for (const [tab, path] of [
    [page, "first"],
    [second, "second"],
  ] as const) {
    await openAsAdmin(tab, `${server.url}/dashboard#/projects?id=default&owner=${tenant.name}`);
    await tab.getByLabel("Field paths").fill(path);
  }
  await page.getByRole("button", { name: "Save the rules" }).dblclick({ delay: 150 });
  await expect(page.getByText("Saved for")).toBeVisible();
  await save(second);
  await expect(second.getByRole("alert")).toContainText("Not saved. Someone else has changed these rules");
  expect(await savedFields(server, tenant)).toEqual(["first"]);

  await second.getByRole("button", { name: "Combine them with mine" }).click();
  await save(second);
  await expect(second.getByText("Saved for")).toBeVisible();
  await save(page);
  await page.getByRole("button", { name: "Discard mine" }).click();
  await expect(page.getByLabel("Field paths")).toHaveValue("first\nsecond");
});

test("a double click, or Enter twice, creates one key, project or webhook", async ({ page, server, tenant, target }) => {
  await openAsAdmin(page, tenant.link("keys"));
  let requests = 0;
  page.on("request", (request) => request.method() === "POST" && requests++);
  for (const [noun, field] of [
    ["key", "Label"],
    ["project", "Name"],
    ["webhook", "Target URL"],
  ] as const) {
    await page.goto(`${server.url}/dashboard#/${noun}s`);
    const [input, button] = [page.getByLabel(field, { exact: true }), page.getByRole("button", { name: `Create ${noun}` })];
    const ways = [
      () => button.dblclick(),
      () => button.dblclick({ delay: 200 }),
      async () => {
        await input.press("Enter");
        await input.press("Enter");
      },
      () => input.evaluate(({ form }: HTMLInputElement) => [form?.requestSubmit(), form?.requestSubmit()]),
    ];
    for (const [i, twice] of ways.entries()) {
      const name = `${target.url}/${noun}${i}`;
      requests = 0;
      await input.fill(name);
      await twice();
      await expect(page.getByRole("cell", { name })).toHaveCount(1);
      await expect(button).toBeEnabled();
      expect(requests, name).toBe(1);
    }
  }
  await expect(page.locator(".secret")).toHaveCount(8);
});

test("a new secret stays until it is dismissed", async ({ page, server, tenant, target }) => {
  const secrets = page.locator(".secret");
  await openAsAdmin(page, tenant.link("keys"));
  await page.getByLabel("Label").fill("kept in view");
  await page.getByRole("button", { name: "Create key" }).click();
  await expect(secrets).toHaveText([/^aep_/]);
  await openPage(page, "Webhooks");
  await page.getByLabel("Target URL").fill(target.url);
  await page.getByRole("button", { name: "Create webhook" }).click();
  await expect(secrets).toHaveText([/^aep_/, /^whsec_/]);
  const values = await secrets.allInnerTexts();

  await page.getByLabel("Target URL").fill(target.url.replace("http", "ftp"));
  await page.getByRole("button", { name: "Create webhook" }).click();
  await expect(page.getByRole("alert")).toContainText("http or https");
  await tenant.revoke();
  await page.getByLabel("Dashboard token or read key").fill(tokens.DASHBOARD_TOKEN);
  await (await Tenant.create(server, tenant.name)).send(run);
  await page.getByRole("button", { name: "Continue" }).click();
  await page.getByLabel("Tenant", { exact: true }).selectOption(tenant.name);
  await expect(page).toHaveURL(/tenant=/);

  const asked = page.waitForEvent("dialog");
  await page.evaluate(() => setTimeout(() => location.reload()));
  await (await asked).dismiss();
  await expect(secrets).toHaveText(values);
  await page.getByRole("button", { name: "Dismiss" }).first().dblclick();
  await expect(secrets).toHaveText(values.slice(1));
});

test("audit bundles are downloaded", async ({ page, tenant }) => {
  await tenant.send(run);
  for (const [view, name, count] of [
    ["sessions?id=fetcher", "fetcher", 2],
    ["workflows?id=trc", "trc", run.length],
  ] as const) {
    await page.goto(tenant.link(view));
    const bundle = await download(page, "Audit bundle");
    expect(bundle.name).toBe(`${name}-audit-bundle.json`);
    expect(JSON.parse(bundle.text).manifest.event_count).toBe(count);
  }
});
