import { endOf, type Step } from "../model/run";
import { toneOfStep } from "../model/tone";
import { linkWith } from "../state/router";
import type { Surroundings } from "./surroundings";

/** Says how a step went, unless it went well. */
export function StepOutcome({ step, around }: { step: Step; around: Surroundings }) {
  const { failure } = step;
  if (step.status === "waiting" || step.repeat) {
    return (
      <p className="notice" data-tone={step.repeat ? "neutral" : toneOfStep(step)}>
        {step.repeat ? "This is a second report of a model call, which counts once." : "It handed over to a person."}
      </p>
    );
  }
  if (!failure) return null;
  const origin = failure.origin === step.id ? undefined : around.run?.steps.get(failure.origin);
  return (
    <p className="notice" data-tone={toneOfStep(step)}>
      <strong>
        {failure.blocked ? "Blocked" : "Failed"} · {failure.recovered ? "recovered" : "not recovered"}
      </strong>
      <span className="said">{failure.message}</span>
      {origin && <a href={linkWith({ event: endOf(origin), type: "", q: "" })}>It began in {origin.name ?? "another step"}</a>}
    </p>
  );
}
