// The one bar of filters, which every list, report and search has.
import { ListFilter, SearchX, X } from "lucide-react";
import type { FormEvent, ReactNode } from "react";
import { type FilterName, filterNames, filterTitles, repeats } from "../model/filters";
import { agentName } from "../model/format";
import type { RangeName } from "../model/range";
import { statuses } from "../model/types";
import { noChoice, withFilter } from "../state/filters";
import { go, linkWith, useRoute } from "../state/router";
import { SelectFilter } from "./controls";
import { FindBox } from "./FindBox";
import { Menu } from "./Menu";
import { RangePicker } from "./RangePicker";
import { Empty } from "./states";

interface Props {
  title: string;
  /** The page's range while the address names none. */
  range?: RangeName;
  /** Takes the place of the box that finds ids and names. */
  box?: ReactNode;
  /** The page's own controls. */
  children?: ReactNode;
  /** What can be done with the chosen runs. */
  actions?: ReactNode;
}

export function FilterBar({ title, range = "all", box = <FindBox />, children, actions }: Props) {
  const filterLabel = (
    <>
      <ListFilter /> Filter
    </>
  );
  return (
    <div className="filter-bar">
      <h1>{title}</h1>
      {box}
      <SelectFilter name="status" label="Status" any="Any status" options={statuses} />
      {children}
      <Menu label={filterLabel} align="end">
        <FilterForm />
      </Menu>
      <RangePicker initial={range} />
      {actions}
      <Chips />
    </div>
  );
}

/** The filters that are typed, each with an example. The others come by links. */
const typed: [FilterName, string][] = [
  ["user_id", ""],
  ["conversation_id", ""],
  ["environment", "production"],
  ["release", "1.4.0"],
  ["agent", "planner"],
  ["model", "gpt-4o"],
  ["tool", "web_search"],
  ["name", ""],
  ["tag", ""],
  ["score", "thumbs<0.5"],
];

function FilterForm() {
  const { params } = useRoute();
  const apply = (e: FormEvent<HTMLFormElement>) => {
    e.preventDefault();
    const form = new FormData(e.currentTarget);
    go(linkWith(Object.assign({}, ...typed.map(([name]) => withFilter(name, String(form.get(name)).trim())))));
  };
  return (
    <form className="filter-form" aria-label="Filters" onSubmit={apply}>
      {typed.map(([name, example]) => (
        <label key={name} className="field">
          {filterTitles[name]}
          <input
            name={name}
            defaultValue={repeats(name) ? "" : params[name]}
            placeholder={example && `such as ${example}`}
            autoComplete="off"
            autoCapitalize="off"
            spellCheck={false}
            maxLength={1024}
          />
        </label>
      ))}
      <p className="muted">A run must match them all, exactly.</p>
      <button type="submit" className="button primary">
        Apply
      </button>
    </form>
  );
}

function Chips() {
  const { lists } = useRoute();
  const chips = filterNames.flatMap((name) =>
    name === "status" ? [] : [...new Set(lists[name])].filter(Boolean).map((value) => ({ name, value })),
  );
  if (chips.length === 0) return null;
  return (
    <ul className="chips" aria-label="Filters in use">
      {chips.map(({ name, value }) => (
        <li key={`${name} ${value}`}>
          <a className="chip" href={linkWith({ [name]: lists[name]?.filter((v) => v !== value) })} title="Remove this filter">
            {filterTitles[name]} {name !== "blocked" && <strong className="cut">{agentName(value)}</strong>} <X />
          </a>
        </li>
      ))}
      {chips.length > 1 && (
        <li>
          <a className="link" href={linkWith(Object.fromEntries(filterNames.map((name) => [name, ""])))}>
            Clear all
          </a>
        </li>
      )}
    </ul>
  );
}

/** `own` names the page's own parameters that narrow what it shows. */
export function NoMatch({ what, own = [], children }: { what: string; own?: string[]; children?: ReactNode }) {
  return (
    <Empty icon={SearchX} title={`No ${what} match`}>
      {children}
      <a href={linkWith({ ...noChoice, ...Object.fromEntries(own.map((name) => [name, ""])), range: "all" })}>
        Clear the filters
      </a>
    </Empty>
  );
}
