import { type FilterName, type Filters, filterNames, filterTitles } from "../model/filters";

const offered: FilterName[] = ["environment", "release", "name", "agent", "user_id", "tag"];

export const describeFilters = (filters: Filters) =>
  filterNames.flatMap((name) => (filters[name] ? [`${filterTitles[name]} ${filters[name]}`] : [])).join(", ");

/** Edits the filters of something that is stored. One that it does not offer has a field for as long as it is set. */
export function FilterFields({ filters, onChange }: { filters: Filters; onChange: (filters: Filters) => void }) {
  return (
    <fieldset className="choices">
      <legend>Only runs with</legend>
      {[...new Set([...offered, ...filterNames.filter((name) => filters[name])])].map((name) => (
        <label key={name} className="field narrow-field">
          {filterTitles[name]}
          <input
            value={String(filters[name] ?? "")}
            placeholder="any"
            autoComplete="off"
            spellCheck={false}
            onChange={(e) => onChange({ ...filters, [name]: e.target.value || undefined })}
          />
        </label>
      ))}
    </fieldset>
  );
}
