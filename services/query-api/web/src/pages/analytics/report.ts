// What the four reports share: their window, and the way from a figure to its runs.
import { caughtUp } from "../../api/client";
import { anyEvent, useLiveRead } from "../../api/queries";
import { linkTo, sessionLink } from "../../state/router";
import { useScope } from "../../state/scope";
import { dayMs } from "../../ui/Chart";
import { useTab } from "../../ui/controls";

export const ranges = [
  { name: "1d", title: "Today", days: 1 },
  { name: "7d", title: "7 days", days: 7, initial: true },
  { name: "30d", title: "30 days", days: 30 },
  { name: "90d", title: "90 days", days: 90 },
] as const;

export interface Group {
  key: string;
  href: string;
}

/** Reports sum by the day in UTC, so a window is whole days of those. */
export function useWindow() {
  const { days } = useTab("range", ranges);
  return { days, start: (Math.floor(Date.now() / dayMs) + 1 - days) * dayMs };
}

export function useReport<T>(name: string) {
  const since = new Date(useWindow().start).toISOString();
  const params = { ...caughtUp, since, tenant: useScope().tenant };
  return useLiveRead<T & { up_to_date: boolean }>({ path: `analytics/${name}`, params }, anyEvent, 5000);
}

/** Turns the API's route to a group's runs into the dashboard's address of them. */
export function runsLink(href: string): string {
  const { pathname, searchParams } = new URL(href, location.origin);
  const { tenant = "", id = "", ...filters } = Object.fromEntries(searchParams);
  return pathname.startsWith("/sessions") ? sessionLink(tenant, id) : linkTo("workflows", filters);
}
