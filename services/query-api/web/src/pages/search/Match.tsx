import type { Result } from "./useSearch";

/** The text around a hit. What comes before gives way at its start, so that the hit stays in view. */
export function Match({ match: { text, field, start, end } }: { match: NonNullable<Result["match"]> }) {
  const characters = [...text];
  const part = (from: number, to?: number) => characters.slice(from, to).join("");
  return (
    <span className="match" title={`In ${field}: ${text}`}>
      <span className="cut">
        <bdi>{part(0, start)}</bdi>
      </span>
      <mark className="cut">{part(start, end)}</mark>
      <span className="cut">{part(end)}</span>
    </span>
  );
}
