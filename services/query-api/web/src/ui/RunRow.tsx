// A run in a list: who asked what, how it ended, and what it took.
import { agentName, formatDuration, formatShortCount } from "../model/format";
import type { WorkflowReading } from "../model/types";
import { linkWith, useRoute } from "../state/router";
import { useScope } from "../state/scope";
import { Age, FailureCount, StatusBadge } from "./badges";
import { Id } from "./Id";
import { ScoreChips } from "./ScoreChips";
import { SortButton } from "./SortedTable";
import { Cost, describeTokens } from "./usage";

/** The server's orders, by the column that stands for each. */
const runOrders = { errors: "Errors", tokens: "Tokens", cost: "Cost", duration: "Duration", time: "When" } as const;

export function RunHead() {
  const { sort } = useRoute().params;
  return (
    <div className="run-row table-head">
      <span data-cell="status">Status</span>
      <span data-cell="exchange">Question and outcome</span>
      <span data-cell="who">User and agent</span>
      <span data-cell="release">Release</span>
      {Object.entries(runOrders).map(([name, title]) => (
        <span key={name} data-cell={name} className="number">
          <SortButton direction={name === (sort || "time") ? "descending" : undefined} href={linkWith({ sort: name })}>
            {title}
          </SortButton>
        </span>
      ))}
    </div>
  );
}

export function RunCells({ row: run, removed }: { row: WorkflowReading; removed?: boolean }) {
  const { several } = useScope();
  const name = run.name ?? agentName(run.source);
  const failure = run.status === "failed" && run.failure;
  const outcome = failure || run.output || run.failure;
  return (
    <>
      <span data-cell="status">{removed ? <span className="tag">removed</span> : <StatusBadge status={run.status} />}</span>
      <span data-cell="exchange">
        <span>
          <strong className="cut" title={run.input ?? undefined}>
            {run.input ?? name}
          </strong>
          <ScoreChips scores={run.scores} />
        </span>
        <span className={failure ? "cut problem" : "cut muted"} title={outcome ?? undefined}>
          {outcome ?? (run.input && run.status === "completed" ? <i>No answer was recorded</i> : <Id>{run.trace_id}</Id>)}
        </span>
      </span>
      <span data-cell="who">
        <span className="cut" title={run.user_id ?? undefined}>
          {run.user_id}
        </span>
        <span className="cut muted" title={run.source}>
          {name}
          {several && ` · ${run.tenant_id}`}
        </span>
      </span>
      <span data-cell="release">
        <span className="cut">{run.release}</span>
        <span className="cut muted">{run.environment}</span>
      </span>
      <TotalCells of={run} />
      <span data-cell="duration" className="number">
        {formatDuration(run.duration_ms)}
      </span>
      <span data-cell="time" className="number muted">
        <Age time={run.updated_at} />
      </span>
    </>
  );
}

/** The errors, tokens and cost of a run or a conversation. */
export function TotalCells({ of: { error_count, usage } }: { of: Pick<WorkflowReading, "error_count" | "usage"> }) {
  return (
    <>
      <span data-cell="errors" className="number" data-none={error_count === 0}>
        <FailureCount count={error_count} />
        {error_count > 0 && <span className="unit problem"> {error_count === 1 ? "error" : "errors"}</span>}
      </span>
      <span data-cell="tokens" className="number" data-none={!usage} title={usage && describeTokens(usage)}>
        {usage ? formatShortCount(usage.total_tokens) : <span className="muted">–</span>}
        {usage && <span className="unit"> tokens</span>}
      </span>
      <span data-cell="cost" className="number" data-none={!usage}>
        <Cost usage={usage} inColumn />
      </span>
    </>
  );
}
