import { ThumbsDown, ThumbsUp } from "lucide-react";
import { useMayEdit, useSignedIn } from "../../api/identity";
import { useChange } from "../../api/queries";
import { giveScore, type Score, useScores } from "../../api/scores";
import type { Workflow } from "../../model/types";
import { linkWith } from "../../state/router";
import { ActionButton, IconButton } from "../../ui/controls";
import { Form } from "../../ui/forms";
import { ScoreList } from "../../ui/ScoreList";
import { Problem } from "../../ui/states";
import { browserId } from "./browserId";

type Run = Pick<Workflow, "tenant_id" | "trace_id">;

/** A run's scores, and the reader's own thumb and note. */
export function Feedback({ workflow: { tenant_id: tenant, trace_id } }: { workflow: Run }) {
  const scores = useScores({ tenant, trace_id, limit: "200" }).data?.scores;
  const mayEdit = useMayEdit(tenant);
  // Each reader has one thumb for a run, which the next replaces. Many may share a key or a token.
  const id = `thumbs/${useSignedIn()?.person?.name ?? browserId()}/${trace_id}`;
  const own = scores?.find((score) => score.id === id);
  const give = useChange(({ value, comment }: Pick<Score, "value" | "comment">) =>
    giveScore(tenant, { id, trace_id, name: "thumbs", value, comment }),
  );
  if (!mayEdit && !scores?.length) return null;

  const thumb = (value: boolean) => ({
    "aria-pressed": own?.value === value,
    "data-tone": value ? "success" : "failure",
    disabled: !scores,
    onClick: () => give.start({ value, comment: own?.comment ?? null }),
  });
  const stepLink = ({ step_id }: Score) =>
    step_id && <a href={linkWith({ event: /^[0-9a-f]{16}$/.test(step_id) ? `${trace_id}-${step_id}` : step_id })}>of a step</a>;
  return (
    <section className="feedback" aria-label="Feedback">
      {mayEdit && (
        <Form onSend={({ text }) => own && give.start({ value: own.value, comment: text("note") })}>
          <IconButton icon={ThumbsUp} label="Good run" {...thumb(true)} />
          <IconButton icon={ThumbsDown} label="Bad run" {...thumb(false)} />
          {own && (
            <>
              <input
                key={id}
                name="note"
                aria-label="Note"
                placeholder="Say why"
                autoComplete="off"
                defaultValue={own.comment ?? ""}
              />
              <ActionButton type="submit" disabled={give.isPending}>
                Save note
              </ActionButton>
            </>
          )}
          <Problem error={give.error} />
        </Form>
      )}
      {scores && scores.length > 0 && <ScoreList label="Scores of this run" scores={scores} subject={stepLink} />}
    </section>
  );
}
