import { Plus, X } from "lucide-react";
import { IconButton, onFirstClick } from "../../ui/controls";
import type { Draft } from "./rules";

const knownPresets =
  "credentials aep aws basic bearer github gitlab google jwt model_keys private_key secret_fields slack stripe url".split(" ");

export function RuleFields({ draft, onChange }: { draft: Draft; onChange: (draft: Draft) => void }) {
  const { presets, fields, patterns } = draft;
  const change = (part: Partial<Draft>) => onChange({ ...draft, ...part });
  const changePattern = (key: number, part: { name?: string; regex?: string }) =>
    change({ patterns: patterns.map((pattern) => (pattern.key === key ? { ...pattern, ...part } : pattern)) });
  return (
    <>
      <fieldset className="choices">
        <legend>Presets</legend>
        {[...new Set([...knownPresets, ...presets])].map((preset) => (
          <label key={preset}>
            <input
              type="checkbox"
              checked={presets.includes(preset)}
              onChange={(e) => change({ presets: e.target.checked ? [...presets, preset] : presets.filter((p) => p !== preset) })}
            />
            {preset === "credentials" ? "All credentials" : <code>{preset}</code>}
          </label>
        ))}
      </fieldset>
      <label className="field">
        Field paths, one a line
        <textarea
          rows={3}
          value={fields}
          onChange={(e) => change({ fields: e.target.value })}
          placeholder="headers.*"
          spellCheck={false}
        />
      </label>
      {patterns.map(({ key, name, regex }) => (
        <div key={key} className="inline-form">
          <label className="field">
            Pattern name
            <input required value={name} onChange={(e) => changePattern(key, { name: e.target.value })} />
          </label>
          <label className="field grow">
            Regular expression (RE2)
            <input className="mono" required value={regex} onChange={(e) => changePattern(key, { regex: e.target.value })} />
          </label>
          <IconButton
            icon={X}
            label="Remove the pattern"
            onClick={onFirstClick(() => change({ patterns: patterns.filter((p) => p.key !== key) }))}
          />
        </div>
      ))}
      <div>
        <button
          type="button"
          className="button"
          onClick={() => change({ patterns: [...patterns, { key: (patterns.at(-1)?.key ?? 0) + 1, name: "", regex: "" }] })}
        >
          <Plus /> Add a pattern
        </button>
      </div>
    </>
  );
}
