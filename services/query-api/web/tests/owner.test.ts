import { readFile } from "node:fs/promises";
import { expect, indicator, region, test } from "./fixtures";
import { startServer } from "./server";

test("plain aep dev has a way into every page, and its link opens them all", async ({ page, browser }) => {
  const server = await startServer({ WEBHOOK_TARGET_ALLOWLIST: "127.0.0.1" });
  try {
    await expect.poll(server.output).toContain("Read it back");
    const [, link = "", code = ""] = /Dashboard (\S+#owner=(\w+))/.exec(server.output()) ?? [];
    const adminToken = (await readFile(/admin token is in (.+)\.$/m.exec(server.output())?.[1] ?? "", "utf8")).trim();
    expect(server.output()).not.toContain(adminToken);

    await page.goto(`${server.url}/dashboard#owner=FROMANEARLIERSTART`);
    await expect(page.getByRole("alert")).toContainText("not from the latest start");
    await expect(indicator(page)).toHaveText("Live");
    for (const view of ["keys", "projects", "members", "changes", "webhooks"]) {
      await page.goto(`${server.url}/dashboard#/${view}`);
      await expect(page.getByRole("main")).toContainText("Open the Dashboard link that aep dev printed");
    }
    await page.getByLabel("Admin token").fill("a guess");
    await page.keyboard.press("Enter");
    await expect(page.getByText("That is not the admin token.")).toBeVisible();
    await page.getByLabel("Admin token").fill(adminToken);
    await page.keyboard.press("Enter");
    await expect(page.getByLabel("Target URL")).toBeVisible();

    const context = await browser.newContext();
    const sent: string[] = [];
    context.on("request", (request) => sent.push(request.url().split("#")[0] ?? "", request.headers().referer ?? ""));
    const first = await context.newPage();
    await first.goto(link);
    await expect(first.getByRole("banner")).toContainText("owner");
    await expect(first).toHaveURL(`${server.url}/dashboard#/workflows`);
    const second = await context.newPage();
    await second.goto(`${server.url}/dashboard#/webhooks`);
    await second.getByLabel("Target URL").fill("http://127.0.0.1:1/hook");
    await second.getByRole("button", { name: "Create webhook" }).click();
    await second.getByRole("button", { name: "Dismiss" }).click();
    await second.goto(`${server.url}/dashboard#/changes`);
    await expect(region(second, "Changes")).toContainText("ownerdefaultwebhook created");
    expect(sent.join()).not.toContain(code);
    expect(server.output().split(code)).toHaveLength(2);

    await second.getByRole("button", { name: "Sign out" }).click();
    await expect(second.getByLabel("Admin token")).toBeVisible();
    await second.goto(link);
    await expect(second.getByRole("banner")).toContainText("owner");
    await context.close();
  } finally {
    await server.stop();
  }
});
