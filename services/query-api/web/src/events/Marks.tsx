import { plural } from "../model/format";
import { asNumber, asText, isObject, type Json, type JsonObject } from "../model/json";
import type { Envelope } from "../model/types";

const objectsIn = (list: Json | undefined) => (Array.isArray(list) ? list.filter(isObject) : []);
const countIn = (objects: JsonObject[], name: string) => objects.reduce((sum, object) => sum + (asNumber(object[name]) ?? 0), 0);

/** Puts into words what ingest noted on a span or a log record. */
function marksOf(record: JsonObject): string[] {
  const parts = [record, ...objectsIn([record.scope ?? null]), ...objectsIn(record.events), ...objectsIn(record.links)];
  const dropped = Object.entries({
    attribute: countIn(parts, "dropped_attributes_count") + countIn([record], "resource_dropped_attributes_count"),
    event: countIn([record], "dropped_events_count"),
    link: countIn([record], "dropped_links_count"),
  }).flatMap(([noun, count]) => (count > 0 ? plural(count, noun) : []));
  return [
    dropped.length > 0 && `The sender dropped ${new Intl.ListFormat("en").format(dropped)}.`,
    record.truncated && "It was too large, so parts of it were cut.",
    record.unfinished && "It was sent as it began.",
    record.bad_time && `Its times were impossible (${asText(record.bad_time)}).`,
    record.bad_parent_span_id && `Its parent’s id, ${asText(record.bad_parent_span_id)}, was unusable, so it counts as a root.`,
    record.flags && "Its parent is in another process.",
  ].filter((mark): mark is string => typeof mark === "string" && mark !== "");
}

/** Says what is missing from a span or a log record, or odd about it. */
export function Marks({ event: { payload } }: { event: Envelope }) {
  const record = payload.span ?? payload.log;
  const marks = isObject(record) ? marksOf(record) : [];
  if (marks.length === 0) return null;
  return (
    <ul className="notice" data-tone="policy" aria-label="Marks">
      {marks.map((mark) => (
        <li key={mark}>{mark}</li>
      ))}
    </ul>
  );
}
