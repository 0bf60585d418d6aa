import type { Page } from "@playwright/test";
import { axeViolations } from "./common";
import { expect, inspector, region, run, test } from "./fixtures";
import { event } from "./server";

const groups = (page: Page) => page.getByRole("list", { name: "Groups" }).getByRole("listitem");

/** A run whose tool fails. It fails too, unless it recovers. */
function booking(trace: string, at: number, user_id: string, release: string, error: string, recovers = false) {
  const step = (n: number, type: string, cause: number | null, payload: object) =>
    event(`${trace}-${n}`, type, at + n, {
      session_id: trace,
      trace_id: trace,
      source: "agent://booker",
      causation_id: cause && `${trace}-${cause}`,
      payload,
    });
  return [
    step(1, "task.created", null, { task: `Book a flight for ${user_id}`, user_id, release }),
    step(2, "tool.called", 1, { tool_name: "book" }),
    step(3, "tool.result", 2, { tool_name: "book", error }),
    recovers ? step(4, "task.completed", 1, { result: "Booked another" }) : step(4, "task.failed", 1, { error }),
  ];
}

const bookings = [
  ...booking("a", 0, "ann", "1.4", "no seats on flight HAT030", true),
  ...booking("b", 5000, "ann", "1.5", "no seats on flight HAT7"),
  ...booking("c", 9000, "bob", "1.5", "no seats on flight HAT12", true),
  ...booking("d", 9000, "eve", "1.5", "the card was <b>declined"),
];

test("the dashboard opens on the failures once there are some, and they lead to their runs", async ({ page, tenant }) => {
  await page.goto(tenant.link(""));
  await expect(page).toHaveURL(/#\/workflows/);
  await page.getByRole("link", { name: "Failures", exact: true }).click();
  await expect(page.getByText("No errors yet")).toBeVisible();
  await tenant.send(bookings);
  await expect(groups(page)).toHaveText([
    /no seats on flight ….*booker › book.*began in 1\.4.*3 runs.*2 users.*1 run failed.*2 recovered/,
    /the card was <b>declined.*began in 1\.5/,
  ]);
  await page.goto(tenant.link(""));
  await expect(page).toHaveURL(/#\/failures/);

  await page.getByRole("link", { name: "began in 1.5" }).click();
  await expect(groups(page)).toHaveText([/declined/]);
  await page.goto(tenant.link("failures?user_id=ann"));
  await groups(page).getByRole("link", { name: "2 runs" }).click();
  await expect(page.getByRole("link", { name: /Book a flight/ })).toHaveText([/ann/, /ann/]);

  await page.goto(tenant.link("failures"));
  await page.getByRole("link", { name: "no seats on flight" }).click();
  await expect(region(page, "By release").getByRole("row")).toHaveText([/Release/, "1.52", "1.41"]);
  await expect(region(page, "Latest runs").getByRole("row")).toHaveText([/Question/, /HAT12/, /HAT7/, /HAT030/]);
  await page.getByRole("link", { name: "Book a flight for bob" }).click();
  await expect(inspector(page)).toContainText("no seats on flight HAT12");
});

test("a group can be ignored or resolved, and says so if it comes back", async ({ page, tenant }) => {
  await tenant.send(bookings);
  await page.goto(tenant.link("failures"));
  await groups(page).last().getByRole("button", { name: "Ignore" }).click();
  await expect(groups(page)).toHaveCount(1);
  await page.getByRole("button", { name: "Resolve" }).click();
  await expect(page.getByText("None is open")).toBeVisible();

  const time = new Date(Date.now() + 1000).toJSON();
  await tenant.send(booking("e", 0, "bob", "1.6", "no seats on flight HAT9").map((e) => ({ ...e, time })));
  await expect(groups(page)).toHaveText([/Came back in 1\.6/]);

  await page.getByRole("link", { name: "Ignored 1" }).click();
  await page.getByRole("button", { name: "Reopen" }).click();
  await expect(page.getByRole("link", { name: "Open 2" })).toBeVisible();
});

test("loops and policy blocks are listed likewise, and a long list goes on", async ({ page, tenant }) => {
  const calls = [0, 1, 2].map((n) => event(`l${n}`, "tool.called", n, { payload: { tool_name: "poll", arguments: { job: 7 } } }));
  const errors = [..."abcdefghijklmnopqrstuvw"].flatMap((letter) => booking(letter, 0, "ann", "1.4", `the ${letter}ox is shut`));
  await tenant.send([...run, ...calls.map((call) => ({ ...call, trace_id: "loop" })), ...errors]);
  await page.goto(tenant.link("failures"));
  await expect(groups(page)).toHaveCount(20);
  await page.getByRole("button", { name: "Show more" }).click();
  await expect(groups(page)).toHaveCount(24);
  await page.getByRole("link", { name: "Loops" }).click();
  await expect(groups(page)).toHaveText([/poll is called again and again/]);
  await page.getByRole("link", { name: "Policy blocks" }).click();
  await expect(groups(page)).toHaveText([/spending: Over budget/]);
  await page.goto(tenant.link("failures?id=e00000000000000"));
  await expect(page.getByText("There is no such group")).toBeVisible();
});

test("both views pass axe in both themes, and fit a phone", async ({ page, tenant }) => {
  await tenant.send(bookings);
  await page.goto(tenant.link("failures"));
  for (const next of ["no seats on flight", "All its runs"]) {
    const link = page.getByRole("link", { name: next });
    for (const [colorScheme, width] of [
      ["light", 1440],
      ["dark", 375],
    ] as const) {
      await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
      await page.setViewportSize({ width, height: 860 });
      await expect(link).toBeVisible();
      await expect(page.locator("html")).toHaveAttribute("data-theme", colorScheme);
      expect(await axeViolations(page)).toEqual([]);
      await expect.poll(() => page.locator(".page").evaluate((e) => e.scrollWidth - e.clientWidth)).toBe(0);
    }
    await link.click();
  }
});

test("failures say so when they cover more time than was asked for", async ({ page, tenant }) => {
  await tenant.send(bookings);
  const note = page.getByText("whole hours of UTC");
  await page.goto(tenant.link("failures?since=2001-01-01T12:00:00Z"));
  await expect(groups(page)).toHaveCount(2);
  await expect(note).toBeHidden();
  await page.goto(tenant.link("failures?since=2001-01-01T12:30:00Z"));
  await expect(note).toBeVisible();
  await page.getByRole("link", { name: /declined/ }).click();
  await expect(region(page, "Group")).toBeVisible();
  await expect(note).toBeVisible();
});
