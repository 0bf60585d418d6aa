// Redaction rules as they are edited.
import type { Rules } from "../../api/admin";

export interface Draft {
  presets: string[];
  /** One path a line. */
  fields: string;
  patterns: { key: number; name: string; regex: string }[];
}

export const noRules: Rules = { presets: [], fields: [], patterns: [] };

export const countRules = ({ presets, fields, patterns }: Rules) => presets.length + fields.length + patterns.length;

export function toDraft({ presets, fields, patterns }: Rules): Draft {
  return { presets, fields: fields.join("\n"), patterns: patterns.map((pattern, key) => ({ ...pattern, key })) };
}

export function toRules({ presets, fields, patterns }: Draft): Rules {
  return {
    presets,
    fields: fields
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean),
    patterns: patterns.map(({ name, regex }) => ({ name: name.trim(), regex })),
  };
}

/** Every rule of either, once. So it redacts all that each of them does. */
export function combine(saved: Rules, mine: Rules): Rules {
  const patterns = [...saved.patterns, ...mine.patterns].map(
    (pattern) => [`${pattern.name}\0${pattern.regex}`, pattern] as const,
  );
  return {
    presets: [...new Set([...saved.presets, ...mine.presets])],
    fields: [...new Set([...saved.fields, ...mine.fields])],
    patterns: [...new Map(patterns).values()],
  };
}

/** Puts the labels of the form, and what was typed, where a refusal of some rules names a place in their JSON. */
export function inFormWords(refusal: string, { presets, fields, patterns }: Rules): string {
  return refusal
    .replace(/^tenant /, "“Tenant of the rules” ")
    .replace(/^presets\[(\d+)\]/, (_, i) => `In “Presets”, ${presets[i]}`)
    .replace(/^fields\[(\d+)\]/, (_, i) => `In “Field paths”, ${fields[i]}`)
    .replace(/^patterns\[(\d+)\] needs a name of/, (_, i) => `The “Pattern name” ${patterns[i]?.name} must be`)
    .replace(/^patterns\[(\d+)\]/, (_, i) => `The “Regular expression” of ${patterns[i]?.name}`);
}
