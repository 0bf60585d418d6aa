import { EyeOff } from "lucide-react";
import { asText, isObject } from "../model/json";
import type { Envelope } from "../model/types";

/** Says what the project's rules took out of an event, such as "payload.token (bearer)". */
function redactions({ extensions }: Envelope): string[] {
  const notes = extensions?.["aep.redacted"];
  if (!Array.isArray(notes)) return [];
  return notes.filter(isObject).map(({ field, rule }) => (field ? `${asText(field)} (${asText(rule)})` : asText(rule)));
}

/** Marks an event that was redacted. If `spelled`, it says where and by which rule. */
export function Redacted({ event, spelled }: { event: Envelope; spelled?: boolean }) {
  const what = redactions(event).join(", ");
  if (!what) return null;
  const mark = (
    <span className="badge redacted" data-tone="neutral" title={what}>
      <EyeOff /> redacted
    </span>
  );
  return spelled ? (
    <p className="redactions muted">
      {mark}
      {what}
    </p>
  ) : (
    mark
  );
}
