import type { WorkflowReading } from "../../model/types";
import { conversationLink, workflowLink } from "../../state/router";
import { Fact } from "../../ui/badges";
import { compareLink, wentWrong } from "./links";

/** The facts of a run that lead to others: its conversation, the one that resumed it, and one to compare it with. */
export function RelatedRuns({ run }: { run: WorkflowReading }) {
  return (
    <>
      {run.conversation_id && (
        <Fact name="Transcript">
          <a href={conversationLink(run.tenant_id, run.conversation_id)}>Read all turns</a>
        </Fact>
      )}
      {run.resumed_by && (
        <Fact name="Resumed by">
          <a href={workflowLink(run.tenant_id, run.resumed_by)}>The next run</a>
        </Fact>
      )}
      <Fact name="Similar">
        <a href={compareLink(run)}>{wentWrong(run) ? "Compare with a good run" : "Compare"}</a>
      </Fact>
    </>
  );
}
