import { CalendarDays, ChevronDown } from "lucide-react";
import { type FormEvent, useState } from "react";
import { describeRange, fromEnd, presets, type Range, type RangeName, toEnd, zone } from "../model/range";
import { noRange, useChoice } from "../state/filters";
import { go, linkWith, useRoute } from "../state/router";
import { Menu } from "./Menu";

const choices = [...presets, { name: "all", title: "All time" }];
const sides = [
  ["since", "From"],
  ["until", "To"],
] as const;

export function RangePicker({ initial }: { initial: RangeName }) {
  const { params } = useRoute();
  const range = useChoice(initial);
  const chosen = params.since || params.until ? undefined : choices.find(({ name }) => name === (params.range || initial));
  const label = (
    <>
      <CalendarDays />
      <span className="unseen">Time:</span>
      <span className="cut">{chosen?.title ?? describeRange(range)}</span>
      <ChevronDown />
    </>
  );
  return (
    <Menu label={label} align="end">
      <div className="range-picker">
        <div className="menu-links">
          {choices.map(({ name, title }) => (
            <a key={name} href={linkWith({ ...noRange, range: name })} aria-current={name === chosen?.name ? "true" : undefined}>
              {title}
            </a>
          ))}
        </div>
        <OwnRange range={range} />
      </div>
    </Menu>
  );
}

function OwnRange({ range }: { range: Range }) {
  const [ends, setEnds] = useState({ since: toEnd(range, "since"), until: toEnd(range, "until") });
  const [since, until] = sides.map(([side]) => fromEnd(ends[side], side));
  const undated = sides.find(([side]) => ends[side].time && !ends[side].date);
  const mistake = undated ? `${undated[1]} needs a date.` : since && until && since >= until && "From must be before To.";
  const apply = (e: FormEvent) => {
    e.preventDefault();
    if (!mistake) go(linkWith({ since, until, range: since || until ? "" : "all" }));
  };
  return (
    <form onSubmit={apply}>
      {sides.map(([side, title]) => (
        <fieldset key={side}>
          <legend>{title}</legend>
          {(["date", "time"] as const).map((part) => (
            <input
              key={part}
              type={part}
              aria-label={`${title} ${part}`}
              {...(part === "date" && { min: "1970-01-02", max: "9999-12-30" })}
              value={ends[side][part]}
              onChange={(e) => setEnds({ ...ends, [side]: { ...ends[side], [part]: e.target.value } })}
            />
          ))}
        </fieldset>
      ))}
      <p className="muted">Whole days unless you give a time. The zone is {zone}.</p>
      {mistake && (
        <p className="problem" role="alert">
          {mistake}
        </p>
      )}
      <button type="submit" className="button primary" disabled={Boolean(mistake)}>
        Apply
      </button>
    </form>
  );
}
