import type { Tone } from "../../model/tone";

interface BarProps {
  /** Percentages of the track. */
  from: number;
  to: number;
  tone: Tone;
  kind: "lane" | "span" | "open" | "moment";
  label?: string;
  /** Follows the label where there is room. */
  note?: string;
}

export function Bar({ from, to, tone, kind, label = "", note = "" }: BarProps) {
  if (to < 0 || from > 100) return null;
  const [left, right] = [Math.max(from, 0), Math.min(to, 100)];
  // A character takes about 1% of the track.
  const room = Math.max(12, label.length + note.length);
  const side = right < 100 - room ? "after" : left > room ? "before" : "inside";
  return (
    <span className="bar" data-tone={tone} data-kind={kind} style={{ left: `${left}%`, width: `${right - left}%` }}>
      {label && (
        <span data-side={side}>
          {label}
          <small>{note}</small>
        </span>
      )}
    </span>
  );
}
