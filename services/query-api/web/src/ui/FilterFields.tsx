import { type FilterName, type Filters, filterNames, filterTitles } from "../model/filters";

const offered: FilterName[] = ["environment", "release", "name", "agent", "user_id", "tag"];

export const describeFilters = (filters: Filters) =>
  filterNames.flatMap((name) => (filters[name] ? [`${filterTitles[name]} ${filters[name]}`] : [])).join(", ");

/**
 * Edits the filters of something that is stored. One that it does not offer has a field for as long as it is set,
 * and one that is given several times has a field for each.
 */
export function FilterFields({ filters, onChange }: { filters: Filters; onChange: (filters: Filters) => void }) {
  const textsOf = (name: FilterName) => [filters[name] ?? ""].flat().map(String);
  const change = (name: FilterName, place: number, text: string) => {
    const texts = textsOf(name).with(place, text).filter(Boolean);
    onChange({ ...filters, [name]: texts.length > 1 ? texts : texts[0] });
  };
  return (
    <fieldset className="choices">
      <legend>Only runs with</legend>
      {[...new Set([...offered, ...filterNames.filter((name) => filters[name])])].map((name) =>
        [...textsOf(name).entries()].map(([place, text]) => (
          <label key={`${name} ${place}`} className="field narrow-field">
            {filterTitles[name]}
            <input
              value={text}
              placeholder="any"
              autoComplete="off"
              spellCheck={false}
              onChange={(e) => change(name, place, e.target.value)}
            />
          </label>
        )),
      )}
    </fieldset>
  );
}
