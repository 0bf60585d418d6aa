import { ChevronRight } from "lucide-react";
import { Said, toneOf } from "../../events/Conversation";
import { formatDateTime, formatDuration, parseTime } from "../../model/format";
import type { ToolCall } from "../../model/types";
import { workflowLink } from "../../state/router";
import { StatusBadge } from "../../ui/badges";
import { LongText } from "../../ui/JsonView";
import { ScoreChips } from "../../ui/ScoreChips";
import { usageNote } from "../../ui/usage";
import { compareLink, wentWrong } from "../compare/links";
import type { Turn, TurnMessage } from "./conversation";

/** A message, or a call of a tool with its result. A result whose call was in an earlier turn stands alone. */
type Entry = { said: TurnMessage } | ToolEntry;
type ToolEntry = { call?: ToolCall; result?: TurnMessage };

function entriesOf(messages: TurnMessage[]): Entry[] {
  const entries: Entry[] = [];
  const calls: ToolEntry[] = [];
  for (const message of messages) {
    if (message.role === "tool") {
      const asked = calls.find(
        ({ call, result }) => !result && call?.id === message.tool_call_id && call?.name === message.tool_name,
      );
      if (asked) asked.result = message;
      else entries.push({ result: message });
      continue;
    }
    const { tool_calls = [], ...said } = message;
    if (said.text || said.thinking || said.images) entries.push({ said });
    const asked = tool_calls.map((call) => ({ call }));
    entries.push(...asked);
    calls.push(...asked);
  }
  return entries;
}

export function TurnView({ turn }: { turn: Turn }) {
  const { tenant_id, trace_id, number, usage, resumed_by } = turn;
  const entries = entriesOf(turn.messages);
  const severalAgents = turn.agent_count > 1;
  return (
    <article className="card turn" aria-label={`Turn ${number}`}>
      <header>
        <a href={workflowLink(tenant_id, trace_id)} title={formatDateTime(parseTime(turn.started_at))}>
          Turn {number}
        </a>
        <StatusBadge status={turn.status} />
        <ScoreChips scores={turn.scores} />
        <span className="grow" />
        {wentWrong(turn) && <a href={compareLink(turn)}>Compare with a good run</a>}
        <span className="muted">{[formatDuration(turn.duration_ms), usage && usageNote(usage)].filter(Boolean).join(" · ")}</span>
      </header>
      {turn.truncated && <p className="muted">This run is long, and only its end is shown.</p>}
      {entries.length === 0 && <p className="muted">This run reported no new messages.</p>}
      <ol>
        {[...entries.entries()].map(([place, entry]) => (
          <li key={place}>
            {"said" in entry ? <Spoken message={entry.said} named={severalAgents} /> : <Tool {...entry} turn={turn} />}
          </li>
        ))}
      </ol>
      {turn.failure && <p className="problem said">{turn.failure}</p>}
      {resumed_by && <a href={workflowLink(tenant_id, resumed_by)}>Resumed by turn {number + 1}</a>}
    </article>
  );
}

/** People read what was said, so it is folded only past a few screens. */
const spokenCharacters = 4000;

function Spoken({ message, named }: { message: TurnMessage; named: boolean }) {
  if (message.role === "system") {
    return (
      <details className="folded" data-tone="neutral">
        <summary>
          <ChevronRight className="chevron" />
          <strong>Instructions</strong>
          <span className="cut muted">{message.text.slice(0, 200)}</span>
        </summary>
        <p className="said">{message.text}</p>
      </details>
    );
  }
  return (
    <div className="message" data-tone={toneOf(message.role)}>
      <strong>{(named && message.role === "assistant" && message.agent) || message.role}</strong>
      <Said message={message} shown={spokenCharacters} />
    </div>
  );
}

function Tool({ call, result, turn }: ToolEntry & { turn: Turn }) {
  return (
    <details className="folded" data-tone={result?.error ? "failure" : "tool"}>
      <summary>
        <ChevronRight className="chevron" />
        <strong className="mono">{call?.name ?? result?.tool_name ?? "tool"}</strong>
        <span className={result?.error ? "cut problem" : "cut muted mono"}>
          {(result?.error ?? call?.arguments ?? result?.text)?.slice(0, 200)}
        </span>
      </summary>
      <dl>
        {call && <Part name="Arguments" text={call.arguments} />}
        {result && <Part name="Result" text={result.text || result.error || ""} />}
      </dl>
      {!result && <p className="muted">This turn has no result for it.</p>}
      {result?.step_id && <a href={workflowLink(turn.tenant_id, turn.trace_id, { event: result.step_id })}>Open the step</a>}
    </details>
  );
}

function Part({ name, text }: { name: string; text: string }) {
  return (
    <>
      <dt className="muted">{name}</dt>
      <dd>{text ? <LongText text={text} className="said mono" /> : <span className="muted">empty</span>}</dd>
    </>
  );
}
