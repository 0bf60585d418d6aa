// A rule as the form holds it, and the way from one to the other.
import { type Alert, type LimitName, limitNames, type Rule } from "../../api/alerts";
import type { Filters } from "../../model/filters";
import { formatCost, formatDuration, formatScore, formatShare } from "../../model/format";

/** What the form offers to watch, by a query's source and measure, or by "failures" and their kind. */
export const subjects: Record<string, string> = {
  "workflows failure_rate": "Failure rate of runs",
  "failures error": "A failure is new, or has come back",
  "steps cost_usd": "Cost",
  "steps total_tokens": "Tokens",
  "workflows count": "Number of runs",
  "workflows failed_count": "Number of failed runs",
  "workflows duration_ms_p95": "Duration of runs, p95",
  "steps failure_rate": "Failure rate of steps",
  "steps duration_ms_p95": "Duration of steps, p95",
  "steps first_token_ms_p95": "Time to first token, p95",
  "scores mean": "Mean of a score",
  "blocks count": "Number of policy blocks",
  "failures loop": "A loop is new, or has come back",
};

export interface Draft {
  name: string;
  subject: string;
  limitName: LimitName;
  limit: string;
  window: string;
  hold: string;
  minCount: string;
  filters: Filters;
  only: Record<string, string>;
  webhooks: string[];
}

export const firstDraft: Draft = {
  name: "",
  subject: "workflows failure_rate",
  limitName: "above",
  limit: "5",
  window: "10m",
  hold: "",
  minCount: "",
  filters: {},
  only: {},
  webhooks: [],
};

export function partsOf({ subject }: Pick<Draft, "subject">) {
  const [of = "", measure = ""] = subject.split(" ");
  return { of, measure };
}

/** A limit is typed in `name`, of which one is `size` of the API's unit. */
export function unitOf(measure: string) {
  if (measure === "failure_rate") return { name: "%", size: 0.01, format: formatShare };
  if (measure === "cost_usd") return { name: "$", size: 1, format: formatCost };
  if (measure.includes("_ms_")) return { name: "seconds", size: 1000, format: formatDuration };
  return { name: "", size: 1, format: formatScore };
}

export function limitUnit(draft: Pick<Draft, "subject" | "limitName">) {
  return draft.limitName.endsWith("_usual") ? { name: "times", size: 1 } : unitOf(partsOf(draft).measure);
}

/** Without it, 7% would be 0.07000000000000001. */
const tidy = (n: number) => Number(n.toPrecision(12));

export function draftOf(alert: Alert): Draft {
  const { query, failures } = alert;
  const subject = query ? `${query.of} ${query.measures[0]}` : `failures ${failures?.kind}`;
  const limitName = limitNames.find((name) => alert[name] !== undefined) ?? "above";
  const limit = alert[limitName];
  return {
    name: alert.name ?? "",
    subject,
    limitName,
    limit: limit === undefined ? "" : String(tidy(limit / limitUnit({ subject, limitName }).size)),
    window: alert.window ?? firstDraft.window,
    hold: alert.for ?? "",
    minCount: String(alert.min_count ?? ""),
    filters: (query ?? failures)?.filters ?? {},
    only: query?.only ?? {},
    webhooks: alert.webhook_ids ?? [],
  };
}

/** The part of a rule that says when it fires. It is undefined while the limit is missing. */
export function conditionOf(draft: Draft): Rule | undefined {
  const { of, measure } = partsOf(draft);
  if (of === "failures") return { failures: { kind: measure, filters: draft.filters } };
  if (draft.limit === "") return undefined;
  return {
    query: { of, measures: [measure], filters: draft.filters, only: draft.only },
    [draft.limitName]: tidy(Number(draft.limit) * limitUnit(draft).size),
    window: draft.window.trim(),
    for: draft.hold.trim(),
    min_count: Number(draft.minCount),
  };
}
