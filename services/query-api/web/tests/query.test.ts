import { download } from "./common";
import { expect, region, test } from "./fixtures";
import { event } from "./server";

test("a query is built in the address, drawn, saved as CSV, and leads to its runs", async ({ page, tenant }) => {
  const call = (id: string, model: string, cost_usd: number) =>
    event(id, "tool.result", 0, {
      session_id: id,
      trace_id: id,
      payload: { model, cost_usd, duration_ms: 800, usage: { input_tokens: 100 } },
    });
  await tenant.send([call("one", "=<b>large", 2), call("two", "=<b>large", 1.5), call("three", "small", 0.25)]);
  await page.goto(tenant.link("query"));
  const rows = region(page, "Answer").locator("tbody tr");
  await expect(rows).toHaveText([/3$/]);

  await page.getByRole("link", { name: "What costs most?" }).click();
  await page.getByLabel("Add a measure").selectOption("Tokens");
  await page.getByRole("link", { name: "Model calls" }).click();
  await page.reload();
  await expect(rows).toHaveText([/^=<b>large\$3\.50200$/, /^small\$0\.25100$/]);

  expect((await download(page, "CSV")).text).toContain("\r\n'=<b>large,3.5,200\r\n");

  await page.getByLabel("For each").selectOption("Hour");
  await expect(region(page, "Cost: small")).toContainText("$0.25");
  await rows.getByRole("link", { name: "=<b>large" }).click();
  await expect(page).toHaveURL(/#\/workflows\?/);
  await expect(page.locator("li[data-index]")).toHaveCount(2);

  await page.goto(tenant.link("query?by=colour"));
  await expect(page.getByRole("alert")).toContainText("no field of workflows");
});
