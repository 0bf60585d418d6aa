// What the tests of settings share.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Page } from "@playwright/test";
import { test as base } from "./fixtures";
import { call, type Server, tokens } from "./server";

/** A webhook's target. It answers every call with `status`. */
export interface Target {
  url: string;
  status: number;
}

/** Calls a route under /admin, and returns its JSON. */
export async function adminCall(server: Server, method: string, path: string, body?: object) {
  return (await call(server, method, `admin/${path}`, tokens.ADMIN_TOKEN, JSON.stringify(body))).json();
}

export async function openAsAdmin(page: Page, address: string): Promise<void> {
  await page.goto(address);
  await page.getByLabel("Admin token").fill(tokens.ADMIN_TOKEN);
  await page.getByRole("button", { name: "Continue" }).click();
}

export const test = base.extend<{ target: Target }>({
  target: async ({ tenant }, provide) => {
    const listener = createServer((_, reply) => reply.writeHead(target.status).end()).listen(0, "127.0.0.1");
    await once(listener, "listening");
    const target = { url: `http://127.0.0.1:${(listener.address() as AddressInfo).port}/${tenant.name}`, status: 204 };
    await provide(target);
    listener.close().closeAllConnections();
  },
});
