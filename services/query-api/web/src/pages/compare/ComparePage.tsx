import { ArrowLeftRight, GitCompareArrows } from "lucide-react";
import { isRefusal, item } from "../../api/client";
import { useLiveRead } from "../../api/queries";
import { formatDateTime, formatDuration, parseTime } from "../../model/format";
import type { WorkflowReading } from "../../model/types";
import { conversationLink, useRoute, workflowLink } from "../../state/router";
import { useScope } from "../../state/scope";
import { StatusBadge } from "../../ui/badges";
import { BackLink, TextFilter } from "../../ui/controls";
import { ScoreChips } from "../../ui/ScoreChips";
import { Answer, Empty } from "../../ui/states";
import { usageNote } from "../../ui/usage";
import { type Diff, DiffRows } from "./DiffRows";
import { compareLink } from "./links";
import "./compare.css";

export default function ComparePage() {
  const { id, owner, versus } = useRoute().params;
  const { tenant } = useScope();
  if (!id) {
    return (
      <Empty icon={GitCompareArrows} title="Choose a run to compare">
        <p>Open a run, and press Compare.</p>
      </Empty>
    );
  }
  return <Compared id={id} tenant={owner ?? tenant} versus={versus?.trim()} />;
}

function Compared({ id, tenant, versus }: { id: string; tenant?: string; versus?: string }) {
  const query = useLiveRead<Diff>(item("workflows", { id, tenant }, "diff", { with: versus }), ({ events }) =>
    events.some(({ trace_id }) => trace_id === id || trace_id === versus),
  );
  const { data, error } = query;
  return (
    <div className="page compare">
      <div className="page-title">
        <div className="summary-title">
          <BackLink href={workflowLink(tenant ?? "", id)} label="Back to the run" />
          <h1>Compare two runs</h1>
        </div>
        <span className="grow" />
        <TextFilter name="versus" label="The other run’s trace id" placeholder="Compare with another trace id" />
        {data && (
          <a className="button" href={compareLink(data.b, data.a.trace_id)}>
            <ArrowLeftRight /> Swap
          </a>
        )}
      </div>
      {!versus && isRefusal(error, 404) && error.body.message ? (
        <Empty icon={GitCompareArrows} title="There is no good run to compare with">
          <p>{error.message}</p>
        </Empty>
      ) : (
        <Answer to={query}>
          {(diff) => (
            <>
              <div className="sides">
                <Side run={diff.a} side="a" />
                <Side run={diff.b} side="b" note={versus ? undefined : "The most similar run that went well"} />
              </div>
              <p className="card parting" role="status">
                {diff.summary} {diff.truncated && "A run was too long to be compared whole."}
              </p>
              <DiffRows diff={diff} />
            </>
          )}
        </Answer>
      )}
    </div>
  );
}

function Side({ run, side, note }: { run: WorkflowReading; side: "a" | "b"; note?: string }) {
  const { tenant_id, trace_id, conversation_id, usage } = run;
  const facts = [
    formatDateTime(parseTime(run.started_at)),
    run.release,
    formatDuration(run.duration_ms),
    usage && usageNote(usage),
  ];
  return (
    <section className="card side" aria-label={`Run ${side.toUpperCase()}`} data-side={side}>
      <header>
        <strong>{side.toUpperCase()}</strong>
        <a className="cut" href={workflowLink(tenant_id, trace_id)} title={trace_id}>
          {run.name ?? trace_id}
        </a>
        <StatusBadge status={run.status} />
        <ScoreChips scores={run.scores} />
        <span className="grow muted">{note}</span>
      </header>
      <p className="muted">
        {facts.filter(Boolean).join(" · ")}
        {conversation_id && (
          <>
            {" · "}
            <a href={conversationLink(tenant_id, conversation_id)}>{conversation_id}</a>
          </>
        )}
      </p>
    </section>
  );
}
