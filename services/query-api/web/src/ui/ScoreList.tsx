import type { ReactNode } from "react";
import type { Score } from "../api/scores";
import { formatScore } from "../model/format";
import { Age } from "./badges";

function spell({ name, value, category }: Score): string {
  if (name === "thumbs" && typeof value === "boolean") return value ? "up" : "down";
  const text = typeof value === "number" ? formatScore(value) : String(value);
  return category ? `${text} ${category}` : text;
}

/** Scores with their comments and authors. `subject` leads to what one judges. */
export function ScoreList({ label, scores, subject }: { label: string; scores: Score[]; subject: (score: Score) => ReactNode }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a list that scrolls must take the keyboard
    <ul className="score-list" aria-label={label} tabIndex={0}>
      {scores.map((score) => (
        <li key={`${score.tenant_id}\0${score.id}`}>
          <span className="tag">
            <span className="cut">{score.name}</span> <strong className="cut">{spell(score)}</strong>
          </span>
          <bdi className="comment">{score.comment}</bdi>
          <span className="muted">
            {subject(score)} <bdi>{score.author_kind === "api_key" ? `key ${score.author}` : score.author}</bdi>,{" "}
            <Age time={score.time} />
          </span>
        </li>
      ))}
    </ul>
  );
}
