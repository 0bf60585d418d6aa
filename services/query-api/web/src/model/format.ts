const whole = new Intl.NumberFormat();
const short = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 });
const cents = new Intl.NumberFormat(undefined, { style: "currency", currency: "USD" });
const fractions = new Intl.NumberFormat(undefined, { style: "currency", currency: "USD", maximumSignificantDigits: 3 });
const column = new Intl.NumberFormat(undefined, { style: "currency", currency: "USD", minimumFractionDigits: 4 });
const thousands = new Intl.NumberFormat(undefined, { style: "currency", currency: "USD", notation: "compact" });
const percent = new Intl.NumberFormat(undefined, { style: "percent", maximumSignificantDigits: 3 });
const score = new Intl.NumberFormat(undefined, { maximumFractionDigits: 2 });
const clock = new Intl.DateTimeFormat(undefined, {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
  hourCycle: "h23",
});
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });

export const formatCount = (n: number) => whole.format(n);
export const formatShortCount = (n: number) => short.format(n);
/** A call often costs less than a cent, which must not read as nothing. */
export const formatCost = (usd: number) => (usd > 0 && usd < 0.1 ? fractions : cents).format(usd);
/** For a narrow column of small costs, whose points should line up. A cost that follows "≥" cannot also have "<". */
export function formatCostInColumn(usd: number, isLowerBound: boolean): string {
  const least = 0.0001;
  if (usd > 0 && usd < least) return isLowerBound ? cents.format(0) : `<${column.format(least)}`;
  if (usd >= 1000) return thousands.format(usd);
  return (usd > 0 && usd < 10 ? column : cents).format(usd);
}
export const formatShare = (share: number) => percent.format(share);
export const formatScore = (value: number) => score.format(value);
export const formatClock = (ms: number) => clock.format(ms);
export const formatDay = (ms: number) => day.format(ms);
export const formatDateTime = (ms: number) => calendar.format(ms);
export const plural = (n: number, noun: string) => `${formatCount(n)} ${noun}${n === 1 ? "" : "s"}`;

/** Reads an event's time as milliseconds since 1970, keeping the microseconds. */
export function parseTime(text: string): number {
  const micros = Number(/\.\d{3}(\d{1,3})/.exec(text)?.[1]?.padEnd(3, "0") ?? 0) / 1000;
  const ms = Date.parse(text);
  if (!Number.isNaN(ms)) return ms + micros;
  // The protocol also allows a leap second, and a zone without minutes.
  const leap = /\d\d:\d\d:60/.test(text);
  const plain = text.replace(/(\d\d:\d\d):60/, "$1:59").replace(/([+-]\d\d)$/, "$1:00");
  return (Date.parse(plain.toUpperCase().replace(/\s/, "T")) || 0) + (leap ? 1000 : 0) + micros;
}

export function formatDuration(ms: number): string {
  if (ms <= 0) return "0 ms";
  if (ms < 1) return `${Math.round(ms * 1000)} µs`;
  if (ms < 999.5) return `${Number(ms.toPrecision(3))} ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toPrecision(3))} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 2880) return `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
  return `${formatCount(Math.floor(minutes / 1440))} d`;
}

/** Spells a place on an axis whose marks are `step` apart, with the digits that tell it from the next. */
export function formatOffset(ms: number, step: number): string {
  const inUnit = (amount: number, unit: number) =>
    Number((amount / unit).toFixed(Math.max(0, Math.ceil(-Math.log10(step / unit)))));
  if (ms < 1000) return `${inUnit(ms, 1)} ms`;
  if (ms < 60_000) return `${inUnit(ms, 1000)} s`;
  const minutes = Math.floor(ms / 60_000);
  const parts = { d: Math.floor(minutes / 1440), h: Math.floor(minutes / 60) % 24, m: minutes % 60, s: 0 };
  // Seconds say nothing where the marks are ten minutes apart.
  if (step < 600_000) parts.s = inUnit(ms % 60_000, 1000);
  return Object.entries(parts)
    .flatMap(([unit, amount]) => (amount > 0 ? `${amount}${unit}` : []))
    .join(" ");
}

export function formatAge(ms: number): string {
  if (ms < -60_000) return "in the future";
  if (ms < 10_000) return "just now";
  if (ms < 60_000) return `${Math.floor(ms / 10_000) * 10} s ago`;
  if (ms < 3_600_000) return `${Math.floor(ms / 60_000)} min ago`;
  if (ms < 172_800_000) return `${Math.floor(ms / 3_600_000)} h ago`;
  return `${formatCount(Math.floor(ms / 86_400_000))} d ago`;
}

/** Gives a source such as agent://planner its short name. */
export const agentName = (source: string) => source.replace(/^agent:\/\/(?=.)/, "");

/** What was typed, without the space around it. Quotes around it keep what is between them as it is. */
export const unquoted = (typed = "") => typed.trim().replace(/^["“](.+)["”]$/s, "$1");
