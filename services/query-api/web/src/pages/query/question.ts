// The query that the address holds, and what may be chosen for it.
import { filterTitles } from "../../model/filters";
import { formatCost, formatCount, formatDuration, formatScore, formatShare } from "../../model/format";
import { useRoute } from "../../state/router";

export const initialRange = "7d";

type Titles = Record<string, string>;

const latencies = (name: string, title: string, statistics: string[]) =>
  Object.fromEntries(statistics.map((statistic) => [`${name}_${statistic}`, `${title}, ${statistic}`]));

const workMeasures: Titles = {
  count: "Count",
  failed_count: "Failed",
  failure_rate: "Failure rate",
  error_count: "Errors",
  cost_usd: "Cost",
  total_tokens: "Tokens",
  input_tokens: "Input tokens",
  output_tokens: "Output tokens",
  cache_read_tokens: "Cached tokens",
  calls: "Model calls",
  ...latencies("duration_ms", "Duration", ["p50", "p95", "p99", "mean"]),
  ...latencies("first_token_ms", "First token", ["p50", "p95"]),
};

const ofRun = ["environment", "release", "user_id", "conversation_id", "tag", "trace_id"];
const doneInRun = ["agent", "model", "tool", "failure"];

export interface Source {
  title: string;
  measures: Titles;
  fields: string[];
}

const workflows: Source = { title: "Runs", measures: workMeasures, fields: ["name", "status", ...doneInRun, ...ofRun] };

export const sources: Record<string, Source> = {
  workflows,
  steps: { title: "Steps", measures: workMeasures, fields: [...doneInRun, "workflow_name", "workflow_status", ...ofRun] },
  scores: {
    title: "Scores",
    measures: { count: "Count", mean: "Mean", min: "Lowest", max: "Highest" },
    fields: ["name", "label", ...doneInRun, "workflow_name", ...ofRun],
  },
  blocks: {
    title: "Policy blocks",
    measures: { count: "Count" },
    fields: ["policy", "action_blocked", "blocked_source", "workflow_name", ...ofRun],
  },
};

export const buckets: Titles = { "15m": "15 minutes", hour: "Hour", day: "Day", week: "Week", month: "Month" };

const fieldTitles: Titles = {
  ...filterTitles,
  trace_id: "Run",
  label: "Category",
  workflow_name: "Run's name",
  workflow_status: "Run's status",
};

export const fieldTitle = (field: string) => fieldTitles[field] ?? field;

export function formatOf(measure: string): (value: number) => string {
  if (measure === "cost_usd") return formatCost;
  if (measure === "failure_rate") return formatShare;
  if (measure.includes("_ms_")) return formatDuration;
  return ["mean", "min", "max"].includes(measure) ? formatScore : formatCount;
}

export interface Asked {
  of: string;
  source: Source;
  measures: [string, ...string[]];
  fields: string[];
  bucket?: string;
}

/** The address may name anything that the server knows, offered here or not. */
export function useAsked(): Asked {
  const { params, lists } = useRoute();
  const of = params.of || "workflows";
  const [first = "count", ...more] = new Set(lists.measure);
  return {
    of,
    source: sources[of] ?? workflows,
    measures: [first, ...more],
    fields: [...new Set(lists.by)],
    bucket: params.bucket,
  };
}
