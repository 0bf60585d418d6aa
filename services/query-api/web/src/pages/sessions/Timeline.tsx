import { useMutation } from "@tanstack/react-query";
import { ChevronRight, Download, SearchX } from "lucide-react";
import { useMemo, useState } from "react";
import { download, item } from "../../api/client";
import { useOutline } from "../../api/outline";
import { EventDetail } from "../../events/EventDetail";
import { EventGist } from "../../events/EventGist";
import { OutlineStatus } from "../../events/OutlineStatus";
import { type Surroundings, stepOf } from "../../events/surroundings";
import { indexEvents } from "../../model/causes";
import type { AgentEvent } from "../../model/event";
import { formatClock, formatDay, formatDuration, parseTime } from "../../model/format";
import { endOf, type Run } from "../../model/run";
import { toneOf } from "../../model/tone";
import { eventTypes, type Session } from "../../model/types";
import { go, linkWith, useRoute } from "../../state/router";
import { useScope } from "../../state/scope";
import { ActionButton, SelectFilter, TextFilter } from "../../ui/controls";
import { Empty, explain, Outdated, Pending } from "../../ui/states";
import { VirtualList } from "../../ui/VirtualList";
import { Replay } from "./Replay";

const keyOf = (event: AgentEvent) => event.id;
const choose = (event: AgentEvent) => go(linkWith({ event: event.id }), "replace");

export function Timeline({ session, run }: { session: Session; run?: Run }) {
  const { event: chosenId, type, q } = useRoute().params;
  const ref = { id: session.session_id, tenant: session.tenant_id };
  const outline = useOutline({ of: "sessions", ...ref, shared: useScope().shared, type, q });
  const { events } = outline;
  const [opened, setOpened] = useState<ReadonlySet<string>>(new Set());
  const index = useMemo(() => indexEvents(events), [events]);
  const chosen = useMemo(() => events.findIndex((event) => event.id === chosenId), [events, chosenId]);
  const around = { tenant: ref.tenant, index, run, sessionId: ref.id };
  const extent = { start: parseTime(session.started_at), end: parseTime(session.updated_at) };
  const dated = new Date(extent.start).toDateString() !== new Date(extent.end).toDateString();
  const exporting = useMutation({
    networkMode: "always",
    mutationFn: (format: string) =>
      download(item("sessions", ref, "export", { format, type, q, envelope: q && "true" }), `${ref.id}-events.${format}`),
  });

  const toggle = (event: AgentEvent, open: boolean) => {
    const next = new Set(opened);
    next[open ? "add" : "delete"](event.id);
    setOpened(next);
    if (open || event.id === chosenId) go(linkWith({ event: open ? event.id : "" }));
  };

  let placeholder = <Pending error={outline.error} retry={outline.retry} />;
  if (!outline.loading && !outline.error) {
    placeholder = (
      <Empty icon={SearchX} title="No events match">
        <a href={linkWith({ type: "", q: "" })}>Clear the filters</a>
      </Empty>
    );
  }
  return (
    <div className="pane timeline" data-dated={dated}>
      <div className="toolbar">
        <h2 className="unseen">Timeline</h2>
        <TextFilter name="q" label="Search events" placeholder="Search events" />
        <SelectFilter name="type" label="Event type" any="Any type" options={eventTypes} />
        <OutlineStatus outline={outline} total={session.event_count} />
        <Replay previous={events[chosen - 1]} next={events[chosen + 1]} first={events[0]} onChoose={choose} />
        <div className="button-group">
          {["json", "csv"].map((format) => (
            <ActionButton key={format} disabled={exporting.isPending} onClick={() => exporting.mutate(format)}>
              <Download /> {format.toUpperCase()}
            </ActionButton>
          ))}
        </div>
        {exporting.error && (
          <span className="problem" role="alert">
            The export failed. {explain(exporting.error)}
          </span>
        )}
      </div>
      {events.length === 0 ? (
        placeholder
      ) : (
        <VirtualList label="Events" rows={events} keyOf={keyOf} rowHeight={42} measured selected={chosen} onSelect={choose}>
          {(event, place) => {
            const open = place === chosen || opened.has(event.id);
            return (
              <div className="event-card" data-tone={toneOf(event, stepOf(event, around))} data-chosen={place === chosen}>
                <button type="button" className="event-line" aria-expanded={open} onClick={() => toggle(event, !open)}>
                  <Line event={event} around={around} extent={extent} dated={dated} />
                </button>
                {open && <EventDetail event={event} around={around} />}
              </div>
            );
          }}
        </VirtualList>
      )}
      {events.length > 0 && <Outdated error={outline.error} retry={outline.retry} />}
    </div>
  );
}

interface LineProps {
  event: AgentEvent;
  around: Surroundings;
  extent: { start: number; end: number };
  /** Set if the session goes on over several days. */
  dated: boolean;
}

function Line({ event, around, extent, dated }: LineProps) {
  const step = stepOf(event, around);
  const duration = step && endOf(step) === event.id && step.duration_ms > 0 ? step.duration_ms : undefined;
  const call = step?.kind === "tool" && step.end === event.id ? around.index.get(step.id) : undefined;
  const share = (at: number) => `${100 * Math.min(1, Math.max(0, (at - extent.start) / (extent.end - extent.start || 1)))}%`;
  return (
    <>
      <time className="mono muted" dateTime={event.time} title={event.time}>
        {dated && `${formatDay(event.at)} `}
        {formatClock(event.at)}
      </time>
      <EventGist event={event} step={step} call={call} />
      <span className="number muted">{duration !== undefined && formatDuration(duration)}</span>
      <span className="mini-track">
        <span style={{ left: share(event.at - (duration ?? 0)), right: `calc(100% - ${share(event.at)})` }} />
      </span>
      <ChevronRight className="chevron" />
    </>
  );
}
