import { adminCall, test } from "./admin";
import { addWebhook, axeViolations } from "./common";
import { crash, expect, run, trace, workloads } from "./fixtures";
import { call, event, spanEvent, tokens, traceId } from "./server";

for (const colorScheme of ["light", "dark"] as const) {
  test(`every view passes axe and fits a phone, in the ${colorScheme} theme`, async ({ page, tenant, server, target }) => {
    await tenant.send([...run, event("bad", "task.exploded", 0)]);
    await tenant.sendSpans([...trace, ...crash, ...workloads]);
    await adminCall(server, "PUT", `projects/default/redaction?tenant=${tenant.name}`, { fields: ["pin"] });
    const hookId = await addWebhook(server, tenant, target.url);
    await tenant.send([event("hooked", "task.updated", 0)]);
    const score = JSON.stringify({ trace_id: "trc", name: "thumbs", value: false, comment: "It stayed at home" });
    await call(server, "POST", "scores", tenant.key, score);
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    const check = async (ready: string) => {
      await expect(page.getByText(ready).first()).toBeVisible();
      await expect(page.getByRole("progressbar")).toHaveCount(0);
      expect.soft(await axeViolations(page), page.url()).toEqual([]);
      await page.setViewportSize({ width: 375, height: 700 });
      await expect.poll(() => page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
      await page.setViewportSize({ width: 1440, height: 860 });
    };
    await page.goto(`${server.url}/dashboard`);
    await check("Sign in");
    await page.goto(tenant.link());
    await page.evaluate((token) => sessionStorage.setItem("aep.admin-token", token), tokens.ADMIN_TOKEN);
    await page.reload();
    for (const [view, ready] of Object.entries({
      sessions: "fetcher",
      "sessions?id=planner&event=p2": "input_tokens",
      "sessions?id=searcher&tab=graph&event=s3": "3 offers",
      "workflows?id=trc&event=f2": "Payload of",
      "workflows?id=trc&tab=tree": "Last event",
      [`workflows?id=${traceId(1)}&event=${traceId(1)}-0000000000000002`]: "Try the Ritz",
      [`workflows?id=${traceId(7)}&event=${spanEvent(7, 2)}`]: "Traceback",
      "search?q=flights": "results",
      analytics: "By model",
      "analytics?tab=performance": "Slowest",
      "analytics?tab=blocks": "By policy",
      "analytics?tab=anomalies": "stand out",
      "query?of=steps&by=model&bucket=day": "gpt-4o-mini",
      scores: "It stayed at home",
      workloads: "logic-2",
      "workloads?id=logic-1&versus=logic-2": "added",
      "alerts?draft=new": "would have fired",
      [`webhooks?id=${hookId}`]: "Last answer",
      "projects?id=default&owner=nobody": "redact nothing yet",
      "sessions?id=planner&owner=another": "Not yours",
      overview: "schema invalid",
      members: "Add member",
      changes: "webhook created",
      keys: tenant.key.slice(0, 12),
    })) {
      await page.goto(`${server.url}/dashboard#/${view}`);
      await check(ready);
    }
    await page.getByLabel("Label").fill("checked");
    await page.getByRole("button", { name: "Create key" }).click();
    await page
      .getByRole("row", { name: tenant.key.slice(0, 12) })
      .getByRole("button", { name: "Revoke" })
      .click();
    await check("Keep this key");
  });
}
