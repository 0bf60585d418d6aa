// What the list and a group's own page both show.
import { Fragment } from "react";
import { useMayEdit } from "../../api/identity";
import { useChange } from "../../api/queries";
import { agentName } from "../../model/format";
import type { Tone } from "../../model/tone";
import { useScope } from "../../state/scope";
import { ActionButton } from "../../ui/controls";
import { Problem } from "../../ui/states";
import { type FailureGroup, type FailureMark, markFailure } from "./groups";

interface Of {
  group: FailureGroup;
}

export const toneOf = ({ kind }: FailureGroup): Tone => (({ error: "failure", loop: "tool", block: "policy" }) as const)[kind];

function titleOf({ kind, step, type, message }: FailureGroup): string {
  if (kind === "loop") return `${step} is called again and again with the same arguments`;
  return [message.includes(type) ? "" : type, message].filter(Boolean).join(": ") || "No message";
}

/** The error, with a mark for each part that varies. */
export function Title({ group }: Of) {
  return titleOf(group)
    .split("<*>")
    .map((text, i) => (
      // biome-ignore lint/suspicious/noArrayIndexKey: the parts of a text have nothing but their place
      <Fragment key={i}>
        {i > 0 && (
          <span className="masked" title="This part varies">
            …
          </span>
        )}
        {text}
      </Fragment>
    ));
}

export function Where({ group }: Of) {
  const { several } = useScope();
  return [several && group.tenant_id, agentName(group.agent), group.step].filter(Boolean).join(" › ");
}

const badges = {
  returned: { tone: "failure", title: "Came back" },
  resolved: { tone: "success", title: "Resolved" },
  ignored: { tone: "neutral", title: "Ignored" },
} as const;

export function StateBadge({ group: { state, returned_in } }: Of) {
  if (state === "open") return null;
  return (
    <span className="badge" data-tone={badges[state].tone}>
      <span className="cut">
        {badges[state].title}
        {returned_in && ` in ${returned_in}`}
      </span>
    </span>
  );
}

/** Resolves, ignores or reopens a group. It is nothing for a reader who may not. */
export function Marks({ group }: Of) {
  const change = useChange((state: FailureMark) => markFailure(group, state));
  if (!useMayEdit(group.tenant_id)) return null;
  const button = (state: FailureMark, verb: string, title: string) => (
    <ActionButton title={title} disabled={change.isPending} onClick={() => change.start(state)}>
      {verb}
    </ActionButton>
  );
  return (
    <div className="failure-marks">
      {group.state === "resolved" || group.state === "ignored" ? (
        button("open", "Reopen", "List it as open again")
      ) : (
        <>
          {button("resolved", "Resolve", "Hide it until it happens again")}
          {button("ignored", "Ignore", "Hide it, however often it happens")}
        </>
      )}
      <Problem error={change.error} />
    </div>
  );
}
