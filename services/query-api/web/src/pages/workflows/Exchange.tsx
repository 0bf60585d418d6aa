import { useCall } from "../../api/run";
import { Traceback } from "../../events/CallDetail";
import type { Status, WorkflowReading } from "../../model/types";
import { linkWith } from "../../state/router";
import type { Mention } from "./explained";

const silences: Record<Status, string> = {
  running: "Nothing yet.",
  stalled: "Nothing yet.",
  waiting: "The run is waiting for a person.",
  completed: "No answer was recorded.",
  failed: "No answer was recorded.",
};

/** Opens a workflow with what it was asked, and what it answered or why it failed. `cause` is where that failure began. */
export function Exchange({ workflow, cause }: { workflow: WorkflowReading; cause?: Mention | null }) {
  const { input, output, failure, status } = workflow;
  return (
    <section className="exchange" aria-label="Question and outcome">
      <div>
        <h2>Asked</h2>
        <p className={input ? undefined : "muted"} title={input ?? undefined}>
          {input ?? "No question was recorded."}
        </p>
      </div>
      {failure ? (
        <div data-tone="failure">
          <h2>Failed</h2>
          <p title={failure}>{cause ? <a href={linkWith({ event: cause.id })}>{failure}</a> : failure}</p>
          {cause && <CauseTraceback workflow={workflow} cause={cause} />}
        </div>
      ) : (
        <div>
          <h2>Answered</h2>
          <p className={output ? undefined : "muted"} title={output ?? undefined}>
            {output ?? silences[status]}
          </p>
        </div>
      )}
    </section>
  );
}

function CauseTraceback({ workflow: { tenant_id, trace_id }, cause }: { workflow: WorkflowReading; cause: Mention }) {
  const traceback = useCall(tenant_id, { ...cause, trace_id }).data?.traceback;
  return traceback && <Traceback text={traceback} />;
}
