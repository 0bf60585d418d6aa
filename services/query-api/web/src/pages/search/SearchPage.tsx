import { SearchX } from "lucide-react";
import type { Params } from "../../api/client";
import { EventGist } from "../../events/EventGist";
import { agentName, formatDateTime, plural, sourceOf } from "../../model/format";
import { toneOf } from "../../model/tone";
import { eventTypes } from "../../model/types";
import { go, linkTo, linkWith, useRoute, workflowLink } from "../../state/router";
import { useScope } from "../../state/scope";
import { SelectFilter, TextFilter } from "../../ui/controls";
import { Empty, Failure, Loading, Problem } from "../../ui/states";
import { VirtualList } from "../../ui/VirtualList";
import { type Result, useSearch } from "./useSearch";

const keyOf = ({ owner, event }: Result) => `${owner}\0${event.id}`;

export default function SearchPage() {
  const { q, type, source, tool, label, since, until } = useRoute().params;
  const { tenant } = useScope();
  const filters = { q, type, source: sourceOf(source), tool: tool?.trim(), label: label?.trim(), since, until, tenant };
  return (
    <div className="pane search-page">
      <div className="toolbar">
        <h1 className="unseen">Search</h1>
        <TextFilter name="q" label="Text" placeholder="Search every event" />
        <SelectFilter name="type" label="Event type" any="Any type" options={eventTypes} />
        <TextFilter name="source" label="Source" placeholder="Agent or source" />
        <TextFilter name="tool" label="Tool" placeholder="Tool" />
        <TextFilter name="label" label="Label" placeholder="label=value" />
        <TimeFilter name="since" label="From" />
        <TimeFilter name="until" label="To" />
      </div>
      <Results key={JSON.stringify(filters)} filters={filters} />
    </div>
  );
}

/** The field is in the reader's zone, and the address in UTC, so that a link means the same to everyone. */
function TimeFilter({ name, label }: { name: string; label: string }) {
  const time = new Date(useRoute().params[name] ?? "");
  const local = new Date(time.getTime() - time.getTimezoneOffset() * 60_000);
  return (
    <label className="moment">
      {label}
      <input
        type="datetime-local"
        max="9999-12-31T23:59"
        value={local.toJSON()?.slice(0, 16) ?? ""}
        onChange={(e) => go(linkWith({ [name]: new Date(e.target.value).toJSON() ?? "" }), "replace")}
      />
    </label>
  );
}

function Results({ filters }: { filters: Params }) {
  const { several } = useScope();
  const { query, results, partial, scanned } = useSearch(filters);
  if (!query.data) return query.error ? <Failure error={query.error} retry={query.refetch} /> : <Loading />;
  if (results.length === 0 && !query.hasNextPage) {
    return (
      <Empty icon={SearchX} title="No events match">
        <a href={linkTo("search")}>Clear the filters</a>
      </Empty>
    );
  }
  const loadMore = () => query.fetchNextPage({ cancelRefetch: false });
  return (
    <>
      {results.length === 0 ? (
        <p className="nothing">Nothing found so far.</p>
      ) : (
        <VirtualList
          label="Results"
          rows={results}
          keyOf={keyOf}
          rowHeight={40}
          onNearEnd={query.hasNextPage && !partial && !query.error ? loadMore : undefined}
        >
          {({ owner, event }) => (
            <a className="result" data-tone={toneOf(event)} href={workflowLink(owner, event.trace_id, { event: event.id })}>
              <time className="cut muted" dateTime={event.time}>
                {formatDateTime(event.at)}
              </time>
              <EventGist event={event} />
              <span className="cut" title={event.source}>
                {agentName(event.source)} {several && <span className="muted">{owner}</span>}
              </span>
            </a>
          )}
        </VirtualList>
      )}
      <div className="banner search-status" data-tone={partial ? "policy" : "neutral"}>
        <span className="grow" role="status" aria-label="Search">
          {plural(results.length, "result")}
          {query.hasNextPage && " so far"}, newest arrival first.
          {partial && ` The search is not complete: it has looked at ${plural(scanned, "event")}.`}
        </span>
        <Problem error={query.error} />
        {query.hasNextPage && (
          <button type="button" className="button" disabled={query.isFetching} onClick={loadMore}>
            {query.isFetching ? "Searching…" : "Search further"}
          </button>
        )}
      </div>
    </>
  );
}
