// Ranges of time. Days begin at midnight in the reader's zone, and need not last 24 hours.

export const hourMs = 3_600_000;
export const dayMs = 24 * hourMs;

/** Each is the days from `first` to `last`, counted from today. */
export const presets = [
  { name: "1d", title: "Today", first: 0, last: 0 },
  { name: "yesterday", title: "Yesterday", first: -1, last: -1 },
  { name: "7d", title: "Last 7 days", first: -6, last: 0 },
  { name: "30d", title: "Last 30 days", first: -29, last: 0 },
  { name: "90d", title: "Last 90 days", first: -89, last: 0 },
] as const;

export type RangeName = (typeof presets)[number]["name"] | "all";

/** Instants in UTC, so that a link means the same to everyone. `until` is the first that is left out. */
export interface Range {
  since?: string;
  until?: string;
}

/** The time that the server has summed up, which can be more than was asked for. */
export type CoveredRange = Record<keyof Range, string | null>;

export const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

/** The midnight that begins a day, some days after that of `time`. */
export function midnight(time: Date, days = 0): Date {
  const day = new Date(time);
  day.setDate(day.getDate() + days);
  day.setHours(0, 0, 0, 0);
  return day;
}

export function rangeNamed(name: string): Range {
  const preset = presets.find((candidate) => candidate.name === name);
  const now = new Date();
  return preset ? { since: midnight(now, preset.first).toJSON(), until: midnight(now, preset.last + 1).toJSON() } : {};
}

export const isMidnight = (time: Date) => midnight(time).getTime() === time.getTime();

/** One end of a range, as its two fields hold it. Without a time it takes in the whole day. */
export interface End {
  date: string;
  time: string;
}

export function toEnd(range: Range, side: keyof Range): End {
  const instant = new Date(range[side] ?? "");
  if (Number.isNaN(instant.getTime())) return { date: "", time: "" };
  const whole = isMidnight(instant);
  const shown = whole && side === "until" ? midnight(instant, -1) : instant;
  const local = new Date(shown.getTime() - shown.getTimezoneOffset() * 60_000).toJSON();
  return { date: local.slice(0, 10), time: whole ? "" : local.slice(11, 16) };
}

export function fromEnd({ date, time }: End, side: keyof Range): string | undefined {
  if (!date) return undefined;
  const instant = new Date(`${date}T${time || "00:00"}`);
  return (side === "until" && !time ? midnight(instant, 1) : instant).toJSON();
}

const day = { year: "numeric", month: "short", day: "numeric" } as const;
const days = new Intl.DateTimeFormat(undefined, day);
const minutes = new Intl.DateTimeFormat(undefined, { ...day, hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

export function describeRange({ since, until }: Range): string {
  const [from, to] = [since, until].map((text) => (text ? new Date(text) : undefined));
  const given = [from, to].filter((time) => time !== undefined);
  if (given.some((time) => Number.isNaN(time.getTime()))) return "Not a time";
  const whole = given.every(isMidnight);
  const [format, last] = whole ? [days, to && midnight(to, -1)] : [minutes, to];
  if (from && last) return format.formatRange(from, last);
  if (from) return `From ${format.format(from)}`;
  return last ? `Up to ${format.format(last)}` : "All time";
}
