import { ChevronRight } from "lucide-react";
import { Fragment, type ReactNode, useMemo } from "react";
import { item, type Ref } from "../../api/client";
import { useLiveRead } from "../../api/queries";
import { type AgentEvent, describe, gist, isFailure, isSpan, type Tone, toneOfType } from "../../model/event";
import { agentName, formatCount, formatDuration, plural } from "../../model/format";
import type { EventType, Status } from "../../model/types";
import { go, linkWith, useRoute } from "../../state/router";
import { ShareBar, statusTones } from "../../ui/badges";
import { explain } from "../../ui/states";

interface Mention {
  id: string;
  type: EventType;
  agent: string;
  kind?: string;
  name?: string;
  error?: string;
}

interface Explained {
  status: Status;
  summary: string;
  duration_ms: number;
  failure: (Mention & { chain: (Mention & { skipped?: number })[]; cycle?: boolean; led_to: Mention[] }) | null;
  recovered_count: number;
  critical_path: { steps: (Mention & { own_ms: number })[]; step_count: number; idle_ms: number };
  loops: (Mention & { count: number; failures: number; total_ms: number })[];
  loop_count: number;
  unanswered: Mention[];
  unanswered_count: number;
  truncated: boolean;
}

/** Heads a workflow. Its height is fixed, so that nothing below moves while the run goes on. */
export function Explanation({ id, tenant, events: all }: Ref & { events: AgentEvent[] }) {
  const open = useRoute().params.explanation !== "folded";
  const { data, error } = useLiveRead<Explained>(item("workflows", { id, tenant }, "explain"), ({ events }) =>
    events.some((event) => event.trace_id === id),
  );
  const summary = error ? `The run could not be explained. ${explain(error)}` : (data?.summary ?? "Reading the run…");
  return (
    <section className="explanation" aria-label="Explanation">
      <button
        type="button"
        className="verdict"
        data-tone={data && !error ? statusTones[data.status] : "neutral"}
        title={summary}
        aria-expanded={open}
        onClick={() => go(linkWith({ explanation: open ? "folded" : "" }), "replace")}
      >
        <ChevronRight className="chevron" />
        <span className="cut">{summary}</span>
        {data?.truncated && <span className="tag">first 100,000 events</span>}
      </button>
      {open && (
        <div className="findings">
          {data && (
            <>
              <div>
                {data.failure ? (
                  <FailureChain failure={data.failure} recovered={data.recovered_count} />
                ) : (
                  <Recovered events={all} />
                )}
              </div>
              <div>
                <CriticalPath {...data} />
              </div>
              <div>
                <Waste {...data} />
              </div>
            </>
          )}
        </div>
      )}
    </section>
  );
}

function FailureChain({ failure, recovered }: { failure: NonNullable<Explained["failure"]>; recovered: number }) {
  return (
    <Finding title="Failure and its causes" note={recovered > 0 && `${plural(recovered, "other")} recovered from`}>
      {failure.chain.toReversed().map((link) => (
        <Fragment key={link.id}>
          <Line to={link}>
            <code className="muted">{link.type}</code>
          </Line>
          {link.skipped && <li className="muted">{plural(link.skipped, "event")} left out</li>}
        </Fragment>
      ))}
      {failure.cycle && <li className="muted">The chain is a cycle.</li>}
    </Finding>
  );
}

const mostRecovered = 20;

/** With no failure left standing, all that there were have been recovered from. */
function Recovered({ events }: { events: AgentEvent[] }) {
  const failures = useMemo(
    () => events.filter((event) => isFailure(event) || event.payload.error).slice(0, mostRecovered),
    [events],
  );
  return (
    <Finding title="Failures" note={failures.length > 0 && "recovered from"}>
      {failures.length === 0 && <li className="muted">Nothing failed.</li>}
      {failures.map((event) => {
        const { title } = describe(event);
        const [name, error] = isFailure(event) && !isSpan(event) ? ["", title] : [title, gist(event.payload.error)];
        return (
          <Line key={event.id} to={{ id: event.id, type: event.type, agent: event.source, name, error }}>
            <code className="muted">{event.type}</code>
          </Line>
        );
      })}
    </Finding>
  );
}

function CriticalPath({ critical_path: { steps, step_count, idle_ms }, duration_ms }: Explained) {
  const longest = steps.toSorted((a, b) => b.own_ms - a.own_ms);
  return (
    <Finding
      title="Critical path"
      note={`${plural(step_count, "step")}, longest first${idle_ms >= 1 ? ` · ${formatDuration(idle_ms)} idle` : ""}`}
    >
      {steps.length === 0 && <li className="muted">No step has been timed.</li>}
      {longest.map((step) => (
        <Line key={step.id} to={step}>
          <ShareBar share={step.own_ms / (duration_ms || 1)} />
          <span className="number">{formatDuration(step.own_ms)}</span>
        </Line>
      ))}
    </Finding>
  );
}

function Waste({ loops, loop_count, unanswered, unanswered_count }: Explained) {
  return (
    <>
      <Finding title="Loops" note={loop_count > 0 && formatCount(loop_count)}>
        {loop_count === 0 && <li className="muted">No call was repeated again and again.</li>}
        {loops.map((loop) => (
          <Line key={loop.id} to={loop}>
            <span className="number">
              {formatCount(loop.count)} times{loop.failures > 0 && `, ${formatCount(loop.failures)} failed`} ·{" "}
              {formatDuration(loop.total_ms)}
            </span>
          </Line>
        ))}
      </Finding>
      <Finding title="Unanswered" note={unanswered_count > 0 && formatCount(unanswered_count)}>
        {unanswered_count === 0 && <li className="muted">Every call and handoff has its answer.</li>}
        {unanswered.map((call) => (
          <Line key={call.id} to={call}>
            <code className="muted">{call.type}</code>
          </Line>
        ))}
      </Finding>
    </>
  );
}

function Finding({ title, note, children }: { title: string; note: string | false; children: ReactNode }) {
  return (
    <>
      <header>
        <h2>{title}</h2>
        <span className="cut muted">{note}</span>
      </header>
      <ol aria-label={title}>{children}</ol>
    </>
  );
}

function toneOfMention({ error, kind, type }: Mention): Tone {
  if (error) return "failure";
  return kind === "model" ? "model" : toneOfType(type);
}

function Line({ to, children }: { to: Mention; children: ReactNode }) {
  const chosen = useRoute().params.event === to.id;
  const what = [to.name !== to.agent && to.name, to.error].filter(Boolean).join(": ");
  return (
    <li data-tone={toneOfMention(to)}>
      <a href={linkWith({ event: to.id })} title={what} data-current={chosen}>
        <span className="dot" />
        <span className="cut grow">
          <span className="muted">{agentName(to.agent)}</span> {what}
        </span>
        {children}
      </a>
    </li>
  );
}
