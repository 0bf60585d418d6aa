import { useState } from "react";
import { item } from "../api/client";
import { useLiveRead } from "../api/queries";
import { type AgentEvent, isModelCall, type Tone } from "../model/event";
import { plural } from "../model/format";
import type { Tokens } from "../model/types";
import { Fact } from "../ui/badges";
import { LongText } from "../ui/JsonView";
import { Problem } from "../ui/states";
import { Cost, describeTokens } from "../ui/usage";

interface Message {
  role: string;
  text: string;
  tool_calls?: { name: string; arguments: string }[];
}

interface Call {
  usage?: Tokens;
  counted: boolean;
  messages: { input: Message[]; output: Message[] };
}

/** A prompt repeats the whole history, and its end is what is new. */
const lastMessages = 8;

const tones = new Map<string, Tone>([
  ["user", "task"],
  ["assistant", "model"],
  ["tool", "tool"],
]);

export const isCall = (event: AgentEvent) => isModelCall(event) || Boolean(event.payload.usage ?? event.payload.input_messages);

/** A model call's tokens, cost and messages, whichever dialect they came in. */
export function Conversation({ event, tenant }: { event: AgentEvent; tenant: string }) {
  const [whole, setWhole] = useState(false);
  const { data, error } = useLiveRead<Call>(
    item("workflows", { id: event.trace_id, tenant }, "calls/-", { event_id: event.id }),
    ({ events }) => events.some((arrived) => arrived.causation_id === event.id),
  );
  if (!data) return <Problem error={error} />;
  const messages = [...data.messages.input, ...data.messages.output];
  if (!data.usage && messages.length === 0) return null;
  const hidden = whole ? 0 : Math.max(0, messages.length - lastMessages);
  return (
    <div className="conversation">
      <h3>{messages.length > 0 ? "Conversation" : "Usage"}</h3>
      {data.usage && (
        <dl className="facts">
          <Fact name="Tokens">{describeTokens(data.usage)}</Fact>
          <Fact name="Cost">
            <Cost usage={data.usage} />
          </Fact>
        </dl>
      )}
      {data.usage && !data.counted && <p className="muted">Totals count the calls within this span instead.</p>}
      {hidden > 0 && (
        <button type="button" className="link" onClick={() => setWhole(true)}>
          Show {plural(hidden, "earlier message")}
        </button>
      )}
      <ol aria-label="Messages">
        {[...messages.entries()].slice(hidden).map(([place, { role, text, tool_calls = [] }]) => (
          <li key={place} className="message" data-tone={tones.get(role) ?? "neutral"}>
            <strong>{role}</strong>
            <LongText text={text} className="said" />
            {[...tool_calls.entries()].map(([order, call]) => (
              <div key={order} className="mono">
                <LongText text={`${call.name}(${call.arguments})`} className="said" />
              </div>
            ))}
          </li>
        ))}
      </ol>
    </div>
  );
}
