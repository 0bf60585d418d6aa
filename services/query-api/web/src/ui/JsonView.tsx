import { ChevronRight } from "lucide-react";
import { useState } from "react";
import { plural } from "../model/format";
import { isObject, type Json } from "../model/json";

const shownCharacters = 400;
const shownMembers = 50;
const openDepth = 2;

/** Shows the members of an object or array. Deep, long and large parts stay folded until asked for. */
export function JsonView({ value, depth = 0 }: { value: object; depth?: number }) {
  const [limit, setLimit] = useState(shownMembers);
  const members = Object.entries(value);
  if (members.length === 0) return <p className="json muted">empty</p>;
  return (
    <ul className="json">
      {members.slice(0, limit).map(([name, member]) => (
        <Member key={name} name={name} value={member} depth={depth} />
      ))}
      {members.length > limit && (
        <li>
          <button type="button" className="link" onClick={() => setLimit(4 * limit)}>
            Show more of {plural(members.length, "item")}
          </button>
        </li>
      )}
    </ul>
  );
}

function Member({ name, value, depth }: { name: string; value: Json; depth: number }) {
  const nested = Array.isArray(value) || isObject(value) ? value : undefined;
  const size = nested ? Object.keys(nested).length : 0;
  const [open, setOpen] = useState(depth < openDepth && size <= 12);
  if (!nested || size === 0) {
    return (
      <li>
        <span className="json-name">{name}: </span>
        {typeof value === "string" ? <LongText text={value} /> : <span className="json-literal">{JSON.stringify(value)}</span>}
      </li>
    );
  }
  return (
    <li>
      <button type="button" className="json-fold" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight className="chevron" />
        <span className="json-name">{name}</span>{" "}
        <span className="muted">{Array.isArray(value) ? `[${size}]` : `{${size}}`}</span>
      </button>
      {open && <JsonView value={nested} depth={depth + 1} />}
    </li>
  );
}

export function LongText(props: { text: string; className?: string; shown?: number }) {
  const { text, className = "json-string", shown = shownCharacters } = props;
  const [whole, setWhole] = useState(false);
  return (
    <>
      <span className={className}>{whole ? text : text.slice(0, shown)}</span>{" "}
      {text.length > shown && (
        <button type="button" className="link" onClick={() => setWhole(!whole)}>
          {whole ? "Fold" : `Show all ${plural(text.length, "character")}`}
        </button>
      )}
    </>
  );
}
