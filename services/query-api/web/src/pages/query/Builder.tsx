import { X } from "lucide-react";
import { go, linkWith } from "../../state/router";
import { type Asked, buckets, fieldTitle, sources } from "./question";

export function Builder({ asked: { of, source, measures, fields, bucket } }: { asked: Asked }) {
  const changeSource = (name: string) =>
    linkWith({
      of: name,
      measure: measures.filter((measure) => sources[name]?.measures[measure]),
      by: fields.filter((field) => sources[name]?.fields.includes(field)),
    });
  return (
    <section className="card query-builder" aria-label="Query">
      <label className="field">
        Of
        <select value={of} onChange={(e) => go(changeSource(e.target.value))}>
          {Object.entries(sources).map(([name, { title }]) => (
            <option key={name} value={name}>
              {title}
            </option>
          ))}
        </select>
      </label>
      <Several
        name="measure"
        noun="measure"
        label="Show"
        chosen={measures}
        offered={Object.keys(source.measures)}
        titleOf={(measure) => source.measures[measure] ?? measure}
      />
      <Several name="by" noun="field" label="By" chosen={fields} offered={source.fields} titleOf={fieldTitle} />
      <label className="field">
        For each
        <select value={bucket ?? ""} onChange={(e) => go(linkWith({ bucket: e.target.value }))}>
          <option value="">Whole range</option>
          {Object.entries(buckets).map(([name, title]) => (
            <option key={name} value={name}>
              {title}
            </option>
          ))}
        </select>
      </label>
    </section>
  );
}

interface SeveralProps {
  /** The address keeps the choice under this name. */
  name: string;
  noun: string;
  label: string;
  chosen: string[];
  offered: string[];
  titleOf: (value: string) => string;
}

function Several({ name, noun, label, chosen, offered, titleOf }: SeveralProps) {
  return (
    <fieldset className="field">
      <legend>{label}</legend>
      <div>
        {chosen.map((value) => (
          <a
            key={value}
            className="chip"
            href={linkWith({ [name]: chosen.filter((v) => v !== value) })}
            title={`Remove this ${noun}`}
          >
            {titleOf(value)} <X />
          </a>
        ))}
        <select aria-label={`Add a ${noun}`} value="" onChange={(e) => go(linkWith({ [name]: [...chosen, e.target.value] }))}>
          <option value="">Add…</option>
          {offered
            .filter((value) => !chosen.includes(value))
            .map((value) => (
              <option key={value} value={value}>
                {titleOf(value)}
              </option>
            ))}
        </select>
      </div>
    </fieldset>
  );
}
