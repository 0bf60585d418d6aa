import { useMutation } from "@tanstack/react-query";
import { ChevronRight, Download, SearchX } from "lucide-react";
import { useMemo, useState } from "react";
import { download, item } from "../../api/client";
import { useOutline } from "../../api/outline";
import { EventDetail } from "../../events/EventDetail";
import { EventGist } from "../../events/EventGist";
import { OutlineStatus } from "../../events/OutlineStatus";
import { indexEvents } from "../../model/causes";
import { type AgentEvent, reportedDuration, toneOf } from "../../model/event";
import { formatClock, formatDuration, parseTime } from "../../model/format";
import { findSpans, type Span } from "../../model/spans";
import { eventTypes, type Session } from "../../model/types";
import { go, linkWith, useRoute } from "../../state/router";
import { useScope } from "../../state/scope";
import { ActionButton, SelectFilter, TextFilter } from "../../ui/controls";
import { Empty, explain, Failure, Loading, Outdated } from "../../ui/states";
import { VirtualList } from "../../ui/VirtualList";
import { Replay } from "./Replay";

const keyOf = (event: AgentEvent) => event.id;
const choose = (event: AgentEvent) => go(linkWith({ event: event.id }), "replace");

export function Timeline({ session }: { session: Session }) {
  const { event: chosenId, type, q } = useRoute().params;
  const ref = { id: session.session_id, tenant: session.tenant_id };
  const outline = useOutline({ of: "sessions", ...ref, shared: useScope().shared, type, q });
  const { events } = outline;
  const [opened, setOpened] = useState<ReadonlySet<string>>(new Set());
  // A filter would pair events that do not belong together.
  const spans = useMemo(() => (q || type ? undefined : findSpans(events)), [events, q, type]);
  const index = useMemo(() => (chosenId || opened.size > 0 ? indexEvents(events) : new Map()), [events, chosenId, opened.size]);
  const chosen = useMemo(() => events.findIndex((event) => event.id === chosenId), [events, chosenId]);
  const around = { tenant: ref.tenant, index, sessionId: ref.id };
  const extent = { start: parseTime(session.started_at), end: parseTime(session.updated_at) };
  const exporting = useMutation({
    networkMode: "always",
    mutationFn: (format: string) => download(item("sessions", ref, "export", { format, type, q }), `${ref.id}-events.${format}`),
  });

  const toggle = (event: AgentEvent, open: boolean) => {
    const next = new Set(opened);
    next[open ? "add" : "delete"](event.id);
    setOpened(next);
    if (open || event.id === chosenId) go(linkWith({ event: open ? event.id : "" }));
  };

  let placeholder = outline.error ? <Failure error={outline.error} retry={outline.retry} /> : <Loading />;
  if (!outline.loading && !outline.error) {
    placeholder = (
      <Empty icon={SearchX} title="No events match">
        <a href={linkWith({ type: "", q: "" })}>Clear the filters</a>
      </Empty>
    );
  }
  return (
    <div className="pane timeline">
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
              <div className="event-card" data-tone={toneOf(event)} data-chosen={place === chosen}>
                <button type="button" className="event-line" aria-expanded={open} onClick={() => toggle(event, !open)}>
                  <Line event={event} span={spans?.get(event.id)} extent={extent} />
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

function Line({ event, span, extent }: { event: AgentEvent; span?: Span; extent: { start: number; end: number } }) {
  const endsPair = span?.last === event && span.first !== event;
  const duration = endsPair ? span.end - span.start : reportedDuration(event);
  const share = (at: number) => `${100 * Math.min(1, Math.max(0, (at - extent.start) / (extent.end - extent.start || 1)))}%`;
  return (
    <>
      <time className="mono muted" dateTime={event.time} title={event.time}>
        {formatClock(event.at)}
      </time>
      <EventGist event={event} />
      <span className="number muted">{duration !== undefined && formatDuration(duration)}</span>
      <span className="mini-track">
        <span style={{ left: share(event.at - (duration ?? 0)), right: `calc(100% - ${share(event.at)})` }} />
      </span>
      <ChevronRight className="chevron" />
    </>
  );
}
