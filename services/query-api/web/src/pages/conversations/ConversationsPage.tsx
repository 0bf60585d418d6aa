import { MessagesSquare } from "lucide-react";
import { formatCount } from "../../model/format";
import { useRoute } from "../../state/router";
import { useScope } from "../../state/scope";
import { Age, StatusBadge } from "../../ui/badges";
import { TotalCells } from "../../ui/RunRow";
import { ScoreChips } from "../../ui/ScoreChips";
import { type ListKind, SummaryList } from "../../ui/SummaryList";
import { Empty } from "../../ui/states";
import type { Conversation } from "./conversation";
import { TranscriptView } from "./TranscriptView";
import "./conversations.css";

const figures = { errors: "Errors", tokens: "Tokens", cost: "Cost", turns: "Turns", time: "When" };

function Head() {
  return (
    <div className="run-row conversation-row table-head">
      <span data-cell="status">Status</span>
      <span data-cell="exchange">First question and last answer</span>
      <span data-cell="who">User and agent</span>
      <span data-cell="release">Id</span>
      {Object.entries(figures).map(([name, title]) => (
        <span key={name} data-cell={name} className="number">
          {title}
        </span>
      ))}
    </div>
  );
}

function Cells({ row }: { row: Conversation }) {
  const { several } = useScope();
  return (
    <>
      <span data-cell="status">
        <StatusBadge status={row.status} />
      </span>
      <span data-cell="exchange">
        <span>
          <strong className="cut">{row.input ?? row.conversation_id}</strong>
          <ScoreChips scores={row.scores} />
        </span>
        <span className="cut muted">{row.output}</span>
      </span>
      <span data-cell="who">
        <span className="cut">{row.user_id}</span>
        <span className="cut muted">{[row.name, several && row.tenant_id].filter(Boolean).join(" · ")}</span>
      </span>
      <span data-cell="release">
        <code className="cut muted" title={row.conversation_id}>
          {row.conversation_id}
        </code>
      </span>
      <TotalCells of={row} />
      <span data-cell="turns" className="number">
        {formatCount(row.runs)}
        {row.truncated && <span title="Its figures are those of the latest turns">+</span>}
        <span className="unit"> {row.runs === 1 ? "turn" : "turns"}</span>
      </span>
      <span data-cell="time" className="number muted">
        <Age time={row.updated_at} />
      </span>
    </>
  );
}

function None() {
  return (
    <Empty icon={MessagesSquare} title="No conversations yet">
      <p>
        Runs make a conversation when they share an id: <code>gen_ai.conversation.id</code> or <code>session.id</code> on a span,
        or <code>conversation_id</code> in an event’s payload.
      </p>
    </Empty>
  );
}

const conversations: ListKind<Conversation> = {
  path: "conversations",
  title: "Conversations",
  idOf: (row) => row.conversation_id,
  keyOf: (row) => `${row.tenant_id}\0${row.conversation_id}`,
  rowClass: "run-row",
  rowHeights: { wide: 56, narrow: 94 },
  Head,
  Cells,
  None,
};

export default function ConversationsPage() {
  const { id, owner } = useRoute().params;
  return id ? <TranscriptView key={`${owner}\0${id}`} id={id} owner={owner} /> : <SummaryList kind={conversations} own={{}} />;
}
