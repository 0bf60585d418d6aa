import { useState } from "react";
import { item, type Ref } from "../../api/client";
import { anyEvent, quietChangeMs, useLiveRead } from "../../api/queries";
import { formatCount, formatDateTime, parseTime } from "../../model/format";
import { linkTo, linkWith } from "../../state/router";
import { useScope } from "../../state/scope";
import { Fact, StatusBadge } from "../../ui/badges";
import { BackLink, CopyButton } from "../../ui/controls";
import { ScoreChips } from "../../ui/ScoreChips";
import { Answer } from "../../ui/states";
import { UsageFacts } from "../../ui/usage";
import type { Transcript } from "./conversation";
import { TurnView } from "./TurnView";

/** The stream does not say which conversation an event is of, so any may be the next turn. */
const restMs = 3000;

function useTranscript(ref: Ref, cursor?: string) {
  const pollMs = (page: Transcript) => page.next_cursor === null && quietChangeMs;
  return useLiveRead<Transcript>(item("conversations", ref, undefined, { cursor }), anyEvent, restMs, pollMs);
}

export function TranscriptView({ id, owner }: { id: string; owner?: string }) {
  const { tenant } = useScope();
  const first = useTranscript({ id, tenant: owner ?? tenant });
  return (
    <Answer to={first}>
      {(page) => (
        <>
          <Header conversation={page} />
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the keyboard */}
          <section className="page transcript" aria-label="Transcript" tabIndex={0}>
            <Turns page={page} />
          </section>
        </>
      )}
    </Answer>
  );
}

function Turns({ page }: { page: Transcript }) {
  const [goesOn, setGoesOn] = useState(false);
  const { next_cursor, runs, turns } = page;
  return (
    <>
      {turns.map((turn) => (
        <TurnView key={turn.trace_id} turn={turn} />
      ))}
      {next_cursor && goesOn && <LaterTurns of={{ id: page.conversation_id, tenant: page.tenant_id }} cursor={next_cursor} />}
      {next_cursor && !goesOn && (
        <button type="button" className="button" onClick={() => setGoesOn(true)}>
          Show later turns ({formatCount(runs - (turns.at(-1)?.number ?? 0))} more)
        </button>
      )}
    </>
  );
}

function LaterTurns({ of, cursor }: { of: Ref; cursor: string }) {
  return <Answer to={useTranscript(of, cursor)}>{(page) => <Turns page={page} />}</Answer>;
}

function Header({ conversation }: { conversation: Transcript }) {
  const { conversation_id, tenant_id, user_id, usage, scores } = conversation;
  return (
    <header className="summary-header transcript-header">
      <div className="summary-title">
        <BackLink href={linkWith({ id: "", owner: "" })} label="All conversations" />
        <h1 className="cut">{conversation.name ?? "Conversation"}</h1>
        <StatusBadge status={conversation.status} />
        <code className="cut muted">{conversation_id}</code>
        <CopyButton text={conversation_id} label="Copy the conversation’s id" />
      </div>
      <dl className="facts">
        <Fact name="Started">{formatDateTime(parseTime(conversation.started_at))}</Fact>
        <Fact name="Turns">
          <a href={linkTo("workflows", { conversation_id })} title="List them as runs">
            {formatCount(conversation.runs)}
          </a>
        </Fact>
        <Fact name="Errors">{formatCount(conversation.error_count)}</Fact>
        <Fact name="Tenant">{tenant_id}</Fact>
        {usage && <UsageFacts usage={usage} />}
        {user_id && (
          <Fact name="User">
            <a href={linkTo("conversations", { user_id })}>{user_id}</a>
          </Fact>
        )}
        {scores.length > 0 && (
          <Fact name="Scores">
            <ScoreChips scores={scores} />
          </Fact>
        )}
      </dl>
    </header>
  );
}
