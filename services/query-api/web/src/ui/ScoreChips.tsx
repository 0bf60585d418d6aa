import { formatScore, plural } from "../model/format";
import type { ScoreSum } from "../model/types";

/** Each score by name, with its mean or its commonest category. */
export function ScoreChips({ scores = [] }: { scores?: ScoreSum[] }) {
  return (
    <span className="score-chips">
      {scores.map(({ name, count, value, categories }) => {
        const [label] = Object.entries(categories ?? {}).sort(([, a], [, b]) => b - a)[0] ?? [];
        const shown = value === null ? label : formatScore(value);
        return (
          <span key={name} className="tag" title={`${name}: ${shown}, from ${plural(count, "score")}`}>
            <span className="cut">{name}</span> <strong className="cut">{shown}</strong>
          </span>
        );
      })}
    </span>
  );
}
