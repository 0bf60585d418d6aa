// Prints how fast the dashboard is. SCALE=0.1 tries it at a tenth of the size.
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "@playwright/test";
import { expect, indicator, region, rowsOf, test } from "./fixtures";
import { chain, event } from "./server";

const scaled = (n: number) => Math.round(n * Number(process.env.SCALE ?? 1));
const report = (name: string, figures: string) => console.log(`${name.padEnd(40)} ${figures}`);

/** Returns the median, over three loads with an empty cache, of the time from navigation to the frame that shows a selector. */
async function firstScreen(page: Page, link: string, selector: string): Promise<number> {
  await (await page.context().newCDPSession(page)).send("Network.setCacheDisabled", { cacheDisabled: true });
  const times: number[] = [];
  for (let load = 0; load < 3; load++) {
    await page.goto("about:blank");
    await page.goto(link, { waitUntil: "commit" });
    const shown = await page.evaluate(async (selector) => {
      while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
      await new Promise(requestAnimationFrame);
      return performance.now();
    }, selector);
    times.push(shown);
  }
  return Math.round(times.sort((a, b) => a - b)[1] ?? Number.NaN);
}

/** Times consecutive frames, scrolling the page's last list at each if asked to. */
async function frames(page: Page, ms: number, scroll = false): Promise<string> {
  const gaps = await page.evaluate(
    async ({ ms, scroll }) => {
      const list = scroll ? [...document.querySelectorAll(".virtual")].at(-1) : undefined;
      const gaps: number[] = [];
      const start = await new Promise(requestAnimationFrame);
      for (let last = start; last < start + ms; ) {
        list?.scrollBy(0, 60);
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        last = now;
      }
      return gaps.sort((a, b) => a - b);
    },
    { ms, scroll },
  );
  const at = (share: number) => gaps[Math.floor(share * (gaps.length - 1))]?.toFixed(0);
  return `frames p50 ${at(0.5)} ms, p95 ${at(0.95)} ms, longest ${at(1)} ms`;
}

async function pan(page: Page): Promise<string> {
  const timing = frames(page, 2000);
  await page.mouse.move(1400, 700);
  await page.mouse.down();
  await page.mouse.move(400, 700, { steps: 100 });
  await page.mouse.up();
  return timing;
}

test("first load", async ({ page, tenant }) => {
  await tenant.send(chain(10));
  await page.goto(tenant.link());
  await expect(rowsOf(page, "Sessions")).toHaveCount(1);
  const bytes = await page.evaluate(async () => {
    await document.fonts.ready;
    return performance.getEntries().reduce((sum, entry) => sum + ((entry as PerformanceResourceTiming).transferSize ?? 0), 0);
  });
  report("First load", `${Math.round(bytes / 1000)} KB transferred`);
});

test("a long session", async ({ page, tenant }) => {
  const size = scaled(50_000);
  await tenant.send(chain(size));
  const first = await firstScreen(page, tenant.link("sessions?id=ses"), ".event-line");
  await page.getByText(`${size.toLocaleString("en")} events`).waitFor();
  const all = Math.round(await page.evaluate(() => performance.now()));
  report(`Timeline of ${size} events`, `first screen ${first} ms, all by ${all} ms; ${await frames(page, 2000, true)}`);
});

test("a long chain", async ({ page, tenant }) => {
  const size = scaled(10_000);
  await tenant.send(chain(size));
  const first = await firstScreen(page, tenant.link("sessions?id=ses&tab=graph"), ".node");
  await page.getByText(`${size.toLocaleString("en")} events`).waitFor();
  report(`Graph of a chain of ${size}`, `first screen ${first} ms; ${await pan(page)}`);
});

test("a large workflow", async ({ page, tenant }) => {
  const size = scaled(1000);
  const agents = Array.from({ length: size }, (_, i) => {
    const parent = i ? `a${Math.floor((i - 1) / 4)}-` : null;
    const [first, ...rest] = chain(10, { session_id: `a${i}-`, parent_session_id: parent });
    return [{ ...first, causation_id: parent && `${parent}1` }, ...rest];
  });
  await tenant.send(agents.flat());
  const first = await firstScreen(page, tenant.link("workflows?id=trc"), ".lane");
  await page.getByText(`${(10 * size).toLocaleString("en")} events`).waitFor();
  report(`Waterfall of ${size} sessions`, `first screen ${first} ms; ${await frames(page, 2000, true)}`);
});

test("a long live run", async ({ page, tenant }) => {
  const size = scaled(50_000);
  const events = chain(size + 2).map((e, i) => ({ ...e, payload: { tool_name: `step-${i >> 1}` } }));
  await tenant.send(events.slice(0, size));
  const first = await firstScreen(page, tenant.link("workflows?id=trc"), ".lane");
  await page.getByText(`${size.toLocaleString("en")} events`).waitFor();
  const update = page.waitForResponse(/steps\?.*after=/);
  const sent = performance.now();
  await tenant.post(events.slice(size));
  const bytes = (await (await update).body()).length;
  const took = Math.round(performance.now() - sent);
  report(
    `Waterfall of ${size} events`,
    `first screen ${first} ms; a new step in ${took} ms and ${bytes} bytes; ${await frames(page, 2000, true)}`,
  );
});

test("a flood of events", async ({ page, tenant }) => {
  const [perSecond, seconds, beatsPerSecond] = [5000, scaled(30), 10];
  await tenant.send(chain(10));
  await page.goto(tenant.link("sessions?id=ses"));
  await expect(region(page, "Events")).toBeVisible();
  const browser = await page.context().newCDPSession(page);
  const heap = async () => {
    await browser.send("HeapProfiler.collectGarbage");
    return ((await browser.send("Runtime.getHeapUsage")).usedSize / 1e6).toFixed(1);
  };

  // Sessions of 20 events come and go, and one event in 500 is for the session that is open.
  const start = performance.now();
  const flood = (async () => {
    const posts: Promise<void>[] = [];
    for (let beat = 0, n = 0; beat < seconds * beatsPerSecond; beat++) {
      const batch = Array.from({ length: perSecond / beatsPerSecond }, (_, i) => {
        const session = i === 0 ? "ses" : `s${Math.floor(n / 20)}`;
        const payload = { tool_name: "search", arguments: { query: "x".repeat(200) } };
        return event(`f${n++}`, "tool.called", 100 + n / 5, { session_id: session, trace_id: session, payload });
      });
      posts.push(tenant.post(batch));
      await sleep(start + ((beat + 1) * 1000) / beatsPerSecond - performance.now());
    }
    await Promise.all(posts);
    return Math.round((1000 * seconds * perSecond) / (performance.now() - start));
  })();
  const heaps: string[] = [];
  for (let third = 1; third <= 3; third++) {
    report(`Flood, part ${third} of 3`, await frames(page, (1000 * seconds) / 3));
    heaps.push(await heap());
  }
  report(`Flood of ${await flood} events a second`, `heap after each part: ${heaps.join(", ")} MB`);
  await expect(page.getByText(`${10 + seconds * beatsPerSecond} events`)).toBeVisible();
  await expect(indicator(page)).toHaveText("Live");
});
