import { type CoveredRange, describeRange, type Range } from "../model/range";

/** Says so if figures cover more time than was asked for. */
export function Covered({ covered, asked }: { covered?: CoveredRange; asked: Range }) {
  const summed = describeRange({ since: covered?.since ?? undefined, until: covered?.until ?? undefined });
  if (!covered || summed === describeRange(asked)) return null;
  return <p className="muted">This report sums whole hours of UTC, and so covers {summed}.</p>;
}
