// Steps and checks that several tests take.
import { readFile } from "node:fs/promises";
import AxeBuilder from "@axe-core/playwright";
import type { Locator, Page } from "@playwright/test";
import { call, type Server, type Tenant, tokens } from "./server";

/** The address of a view, signed in with the dashboard token. */
export const dashboardLink = (server: Server, view: string) =>
  `${server.url}/dashboard?token=${encodeURIComponent(tokens.DASHBOARD_TOKEN)}#/${view}`;

/** Registers a webhook for every event, and returns its id. */
export async function addWebhook(server: Server, tenant: Tenant, url: string): Promise<string> {
  const reply = await call(server, "POST", "webhooks", tenant.key, JSON.stringify({ target_url: url }));
  return (await reply.json()).id;
}

/** Clicks a button, and returns the file that it saves. */
export async function download(page: Page, button: string): Promise<{ name: string; text: string }> {
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: button }).click()]);
  return { name: file.suggestedFilename(), text: await readFile(await file.path(), "utf8") };
}

/** Each rule of axe that the page breaks, with the element that breaks it. */
export async function axeViolations(page: Page): Promise<string[]> {
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
}

export const countOverflowing = (elements: Locator) =>
  elements.evaluateAll((all) => all.filter((e) => e.scrollWidth > e.clientWidth).length);
