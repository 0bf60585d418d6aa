import { ChevronRight } from "lucide-react";
import { Fragment, type ReactNode } from "react";
import { agentName, formatCount, formatDuration, plural } from "../../model/format";
import { type Tone, toneOfKind, toneOfType } from "../../model/tone";
import { go, linkWith, useRoute } from "../../state/router";
import { ShareBar, statusTones } from "../../ui/badges";
import { explain } from "../../ui/states";
import type { Cause, Explained, Mention } from "./explained";

/** Its height is fixed, so that nothing below moves while the run goes on. */
export function Explanation({ data, error }: { data?: Explained; error: unknown }) {
  const open = useRoute().params.explanation !== "folded";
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
        <span className="cut grow">{summary}</span>
        {data?.truncated && <span className="tag">first 100,000 events</span>}
      </button>
      {open && (
        <div className="findings">
          {data && (
            <>
              <div>
                {data.failure && <FailureChain cause={data.failure} />}
                <Failures {...data} />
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

function FailureChain({ cause }: { cause: Cause }) {
  const tone = cause.blocked ? "policy" : "failure";
  return (
    <Finding title={`${cause.blocked ? "Block" : "Failure"} and its causes`} note={false}>
      {cause.chain.toReversed().map((link) => (
        <Fragment key={link.id}>
          <Line to={link.id === cause.id ? cause : link} tone={link.id === cause.id || link.error ? tone : undefined}>
            <code className="muted">{link.type}</code>
          </Line>
          {link.skipped && <li className="muted">{plural(link.skipped, "event")} left out</li>}
        </Fragment>
      ))}
      {cause.cycle && <li className="muted">The chain is a cycle.</li>}
    </Finding>
  );
}

/** The failures and policy blocks besides the run's cause. */
function Failures({ failure: cause, failures, failure_count, block_count }: Explained) {
  const others = failures.filter(({ id }) => id !== cause?.id);
  const count = failure_count + block_count - (cause ? 1 : 0);
  if (cause && count === 0) return null;
  return (
    <Finding title={cause ? "Other failures" : "Failures"} note={count > 0 && formatCount(count)}>
      {count === 0 && <li className="muted">Nothing failed.</li>}
      {others.map((failure) => (
        <Line key={failure.id} to={failure} tone={failure.blocked ? "policy" : "failure"}>
          <span className="number muted">
            {failure.blocked && "blocked, "}
            {failure.recovered ? "recovered" : "not recovered"}
          </span>
        </Line>
      ))}
      {count > others.length && <li className="muted">and {formatCount(count - others.length)} more</li>}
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
        <Line key={step.id} to={{ ...step, error: undefined }}>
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

function Line({ to, tone, children }: { to: Mention; tone?: Tone; children: ReactNode }) {
  const chosen = useRoute().params.event === to.id;
  const what = [to.name !== to.agent && to.name, to.error].filter(Boolean).join(": ");
  return (
    <li data-tone={tone ?? (to.kind ? toneOfKind(to.kind) : toneOfType(to.type))}>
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
