import { type FilterName, filterTitles } from "../../model/filters";
import { formatCount } from "../../model/format";
import type { WorkflowReading } from "../../model/types";
import { linkTo } from "../../state/router";
import { Fact } from "../../ui/badges";
import { ScoreChips } from "../../ui/ScoreChips";
import { RelatedRuns } from "../compare/RelatedRuns";

/** Whose a run was and where it ran. Each leads to the runs that have it in common. */
export function WorkflowFacts({ workflow }: { workflow: WorkflowReading }) {
  const { tenant_id: tenant, agent_count, session_count, tags, scores } = workflow;
  const link = (name: FilterName, value: string) => (
    <a key={value} className="fact-link" href={linkTo("workflows", { tenant, [name]: value })} title={`All runs with ${value}`}>
      {value}
    </a>
  );
  return (
    <>
      <Fact name="Agents">{formatCount(agent_count || session_count)}</Fact>
      {(["user_id", "conversation_id", "environment", "release"] as const).map(
        (name) =>
          workflow[name] && (
            <Fact key={name} name={filterTitles[name]}>
              {link(name, workflow[name])}
            </Fact>
          ),
      )}
      {tags.length > 0 && <Fact name="Tags">{tags.map((tag) => link("tag", tag))}</Fact>}
      {Boolean(scores?.length) && (
        <Fact name="Scores">
          <ScoreChips scores={scores} />
        </Fact>
      )}
      <RelatedRuns run={workflow} />
    </>
  );
}
