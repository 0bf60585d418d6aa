import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Page } from "@playwright/test";
import { adminCall, test as base } from "./admin";
import { expect, indicator, region, rowsOf } from "./fixtures";
import { type Account, client, type IdentityProvider, startProvider } from "./provider";
import { type Dev, event, startGateway, startServer, Tenant, tokens } from "./server";

/** A server behind a proxy's prefix, and its provider. */
interface Site {
  url: string;
  server: Dev;
  provider: IdentityProvider;
}

const groupRoles = [
  { group: "support", tenant: "acme", role: "viewer" },
  { group: "platform", allTenants: true, role: "admin" },
];

const test = base.extend<object, { site: Site }>({
  site: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
    async ({}, provide) => {
      const gateway = await startGateway(() => server.url);
      const provider = await startProvider(`${gateway.url}/auth/callback`);
      const server: Dev = await startServer({
        ADMIN_TOKEN: tokens.ADMIN_TOKEN,
        WEBHOOK_TARGET_ALLOWLIST: "127.0.0.1",
        PUBLIC_URL: gateway.url,
        OIDC_ISSUER: provider.url,
        OIDC_CLIENT_ID: client.id,
        OIDC_CLIENT_SECRET: client.secret,
        OIDC_SCOPES: "openid email groups",
        OIDC_GROUP_ROLES: JSON.stringify(groupRoles),
        OIDC_RECHECK_INTERVAL: "1s",
      });
      for (const name of ["acme", "globex", "initech"]) {
        await (await Tenant.create(server, name)).send([event("a", "task.created", 0, { session_id: `of-${name}` })]);
      }
      await provide({ url: gateway.url, server, provider });
      await Promise.all([server.stop(), gateway.stop()]);
      await provider.stop();
    },
    { scope: "worker", timeout: 300_000 },
  ],
  server: [({ site }, provide) => provide(site.server), { scope: "worker" }],
});

function addAccount({ provider }: Site, name: string, account: Account = {}): void {
  provider.accounts.set(name, { email: `${name}@example.com`, email_verified: true, ...account });
}

const setMember = ({ server }: Site, name: string, tenantId: string, role: string) =>
  adminCall(server, "POST", "members", { email: `${name}@example.com`, tenantId, role });

const signInLink = (page: Page) => page.getByRole("link", { name: "Sign in with your organisation" });

async function answerProvider(page: Page, name: string): Promise<void> {
  await page.getByLabel("Account").fill(name);
  await page.keyboard.press("Enter");
}

async function signIn(page: Page, site: Site, name: string, view = "sessions"): Promise<void> {
  await page.goto(`${site.url}/dashboard#/${view}`);
  await signInLink(page).click();
  await answerProvider(page, name);
}

test("a group's viewer comes back to their view, reads one tenant, changes nothing, and signs out", async ({ page, site }) => {
  addAccount(site, "vera", { groups: ["support", "choir"] });
  await signIn(page, site, "vera", "sessions?id=of-acme");
  await expect(rowsOf(page, "Events")).toHaveText([/task\.created/]);
  await expect(page.getByRole("banner")).toContainText(/acme.*vera@example\.comviewer/);
  expect(await page.evaluate(() => document.cookie)).toBe("");

  for (const [view, text] of [
    ["webhooks", "you must be an editor. In acme you are a viewer"],
    ["keys", "Only an admin of a tenant"],
    ["changes", "Only an admin of a tenant"],
    ["sessions?owner=globex&id=of-globex", "You have no role in the tenant globex"],
  ] as const) {
    await page.goto(`${site.url}/dashboard#/${view}`);
    await expect(page.getByRole("main")).toContainText(text);
  }

  const [session] = await page.context().cookies(site.url);
  await page.getByRole("button", { name: "Sign out" }).click();
  await expect(signInLink(page)).toBeVisible();
  const kept = await fetch(`${site.url}/whoami`, { headers: { Cookie: `${session?.name}=${session?.value}` } });
  expect([session?.name, kept.status]).toEqual([expect.stringMatching(/^aep_session/), 401]);
  expect(site.server.output()).not.toContain(session?.value);
});

test("nobody is let in without a role, or by an address that is not verified", async ({ page, site }) => {
  await setMember(site, "mina", "acme", "viewer");
  addAccount(site, "stranger");
  addAccount(site, "claims-to-be-mina", { email: "mina@example.com", email_verified: false });
  addAccount(site, "mina", { email: "Mina@Example.com" });
  await signIn(page, site, "no such account");
  await expect(page.getByRole("alert")).toContainText("The provider did not sign you in");
  await signIn(page, site, "stranger");
  await expect(page.getByRole("alert")).toContainText("have no role here");
  await page.getByRole("link", { name: "Use another account" }).click();
  await answerProvider(page, "claims-to-be-mina");
  await expect(page.getByRole("alert")).toContainText("vouches for no e-mail address");
  expect(await page.context().cookies(site.url)).toEqual([]);
  await page.getByRole("link", { name: "Use another account" }).click();
  await answerProvider(page, "mina");
  await expect(rowsOf(page, "Sessions")).toHaveText([/of-acme/]);
});

test("an answer counts only for the state, nonce and PKCE verifier of the browser that asked", async ({ page, site }) => {
  addAccount(site, "nell", { groups: ["support"] });
  for (const [name, problem] of [
    ["state", "began in another browser"],
    ["nonce", "its answer was refused"],
    ["code_challenge", "its answer was refused"],
  ] as const) {
    await page.context().clearCookies();
    const begun = await page.request.get(`${site.url}/auth/sign-in`, { maxRedirects: 0 });
    const atProvider = new URL(begun.headers().location ?? "");
    atProvider.searchParams.set(name, "A".repeat(43));
    await page.goto(atProvider.href);
    await answerProvider(page, "nell");
    await expect(page.getByRole("alert")).toContainText(problem);
    await expect(signInLink(page)).toBeVisible();
  }
});

test("an admin manages their own tenant, and the log says who did what", async ({ page, site, target }) => {
  addAccount(site, "ada");
  await setMember(site, "ada", "globex", "admin");
  await setMember(site, "ada", "initech", "viewer");
  await signIn(page, site, "ada", "keys");
  await expect(page.getByLabel("Tenant", { exact: true }).getByRole("option")).toHaveText(["globex", "initech"]);
  await page.getByLabel("Label").fill("billing");
  await page.getByRole("button", { name: "Create key" }).click();
  await expect(region(page, "Keys").getByRole("row")).toHaveText([/Label/, /billing.*globex/, /globex/]);
  await page.getByRole("button", { name: "Dismiss" }).click();

  await page.goto(`${site.url}/dashboard#/members`);
  await page.getByLabel("E-mail address").fill("eve at example.com");
  await page.getByRole("button", { name: "Add member" }).click();
  await expect(page.getByRole("alert")).toContainText("“E-mail address” must be");
  await page.getByLabel("E-mail address").fill("eve@example.com");
  await page.getByRole("button", { name: "Add member" }).click();
  await page.getByLabel("Role of eve@example.com").selectOption("editor");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByRole("button", { name: "Save" })).toBeHidden();

  await page.goto(`${site.url}/dashboard#/webhooks`);
  await page.getByLabel("Target URL").fill(`${target.url}/secret-part`);
  await page.getByRole("button", { name: "Create webhook" }).click();
  await page.getByRole("button", { name: "Dismiss" }).click();
  await page.getByLabel("Tenant", { exact: true }).selectOption("initech");
  await expect(page.getByText("In initech you are a viewer")).toBeVisible();

  await page.goto(`${site.url}/dashboard#/changes`);
  await expect(region(page, "Changes").getByRole("row")).toHaveText([
    /Who/,
    /ada@example\.comglobexwebhook created.* to 127\.0\.0\.1:\d+wh_/,
    /ada@example\.comglobexmember seteve@example\.com as editor/,
    /ada@example\.comglobexmember seteve@example\.com as viewer/,
    /ada@example\.comglobexkey createdbilling/,
    /admin tokenglobexmember setada@example\.com as admin/,
    /admin tokenglobexkey created/,
  ]);
});

test("an open page follows the loss of a membership, of a group, and of the account", async ({ page, site }) => {
  addAccount(site, "lou", { groups: ["platform", "support"] });
  const { member } = await setMember(site, "lou", "initech", "viewer");
  await signIn(page, site, "lou", "sessions?tenant=globex");
  await expect(rowsOf(page, "Sessions")).toHaveText([/of-globex/]);
  addAccount(site, "lou", { groups: ["support"] });
  await expect(page.getByText("You have no role in the tenant globex")).toBeVisible();

  await page.getByLabel("Tenant", { exact: true }).selectOption("initech");
  await expect(rowsOf(page, "Sessions")).toHaveText([/of-initech/]);
  await adminCall(site.server, "DELETE", `members/${member.id}`);
  await page.getByRole("link", { name: "Go on in acme" }).click();
  await expect(indicator(page)).toHaveText("Live");

  site.provider.accounts.delete("lou");
  await expect(signInLink(page)).toBeVisible();
});

test("a page on another port, which gets the cookie sent, can change nothing", async ({ page, site }) => {
  addAccount(site, "pat", { groups: ["platform"] });
  await signIn(page, site, "pat");
  await expect(indicator(page)).toHaveText("Live");
  const other = createServer((_, reply) => reply.end()).listen(0, "127.0.0.1");
  await once(other, "listening");
  await page.goto(`http://127.0.0.1:${(other.address() as AddressInfo).port}`);
  for (const path of ["admin/keys", "webhooks?tenant=acme", "auth/sign-out"]) {
    const url = `${site.url}/${path}`;
    const init = { method: "POST", mode: "no-cors", credentials: "include", body: '{"tenantId":"acme"}' } as const;
    const replied = page.waitForResponse(url);
    await page.evaluate(([url, init]) => fetch(url, init).then(() => {}), [url, init] as const);
    expect((await replied).status(), path).toBe(403);
  }
  other.close().closeAllConnections();
  await page.goto(`${site.url}/dashboard`);
  await expect(page.getByRole("banner")).toContainText("pat@example.com");
});

test("an editor's thumb carries their name", async ({ page, site }) => {
  addAccount(site, "judy");
  await setMember(site, "judy", "acme", "editor");
  await signIn(page, site, "judy", "workflows?id=trc");
  await page.getByRole("button", { name: "Good run" }).click();
  await expect(region(page, "Feedback")).toContainText("thumbs up judy@example.com");
});
