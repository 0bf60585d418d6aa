import { useCall } from "../api/run";
import { type AgentEvent, isModelCall, isTelemetry } from "../model/event";
import { formatDuration } from "../model/format";
import { endOf, type Step } from "../model/run";
import { Fact } from "../ui/badges";
import { Problem } from "../ui/states";
import { Cost, describeTokens } from "../ui/usage";
import { Conversation } from "./Conversation";

/** Reports whether the server may have more to say of an event than its JSON does. */
export const hasCallDetail = (event: AgentEvent, step?: Step) =>
  isTelemetry(event) ||
  isModelCall(event) ||
  Boolean(event.payload.usage ?? event.payload.input_messages ?? event.payload.output_messages) ||
  (step?.failure !== undefined && endOf(step) === event.id);

/** An event's traceback, tokens, cost and messages. */
export function CallDetail({ event, step, tenant }: { event: AgentEvent; step?: Step; tenant: string }) {
  const { data, error } = useCall(tenant, event);
  if (!data) return <Problem error={error} />;
  const { usage, counted, messages, traceback } = data;
  const speaks = messages.input.length + messages.output.length > 0;
  const ofTool = step?.kind === "tool" && isTelemetry(event);
  return (
    <>
      {traceback && <Traceback text={traceback} />}
      {(usage || speaks) && (
        <div className="conversation">
          <h3>{speaks ? (ofTool ? "Call" : "Conversation") : "Usage"}</h3>
          {usage && (
            <dl className="facts">
              <Fact name="Tokens">{describeTokens(usage)}</Fact>
              <Fact name="Cost">
                <Cost usage={usage} />
              </Fact>
              {step?.first_token_ms && <Fact name="First token">{formatDuration(step.first_token_ms)}</Fact>}
            </dl>
          )}
          {usage && !counted && <p className="muted">Totals count these tokens at the other spans that report them.</p>}
          {speaks && <Conversation messages={messages} ofTool={ofTool} />}
        </div>
      )}
    </>
  );
}

export function Traceback({ text }: { text: string }) {
  // Python puts the call that failed last, and other languages first.
  const showEnd = (details: HTMLElement) => {
    const stack = details.querySelector("pre");
    if (text.includes("most recent call last")) stack?.scrollTo(0, stack.scrollHeight);
  };
  return (
    <details className="traceback" onToggle={(e) => showEnd(e.currentTarget)}>
      <summary>Traceback</summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must take the keyboard */}
      <pre tabIndex={0}>{text}</pre>
    </details>
  );
}
