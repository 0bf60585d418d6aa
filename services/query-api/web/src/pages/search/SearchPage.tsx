import { useState } from "react";
import type { Query } from "../../api/client";
import { EventGist } from "../../events/EventGist";
import { agentName, formatDateTime, plural, unquoted } from "../../model/format";
import { toneOf } from "../../model/tone";
import { eventTypes } from "../../model/types";
import { useChoice } from "../../state/filters";
import { usePlace } from "../../state/places";
import { useRoute, workflowLink } from "../../state/router";
import { useScope } from "../../state/scope";
import { SelectFilter, TextFilter } from "../../ui/controls";
import { FilterBar, NoMatch } from "../../ui/FilterBar";
import { useOffers } from "../../ui/FindBox";
import { Pending, Problem } from "../../ui/states";
import { VirtualList } from "../../ui/VirtualList";
import { Match } from "./Match";
import { type Result, useSearch } from "./useSearch";

const keyOf = ({ owner, event }: Result) => `${owner}\0${event.session_id}\0${event.id}`;

export default function SearchPage() {
  const { params } = useRoute();
  const [q, label] = [unquoted(params.q), unquoted(params.label)];
  const filters = { ...useChoice().params, q, type: params.type, label };
  // Results are kept for the way back, under a name that each new search changes.
  const search = usePlace<string>("search", JSON.stringify(filters));
  const [, redraw] = useState(0);
  search.value ??= String(Math.random());
  const again = () => {
    search.value = undefined;
    redraw((n) => n + 1);
  };
  return (
    <div className="pane search-page">
      <FilterBar title="Search" box={<TextFilter name="q" label="Text" placeholder="Any text, id or name" onAgain={again} />}>
        <TextFilter name="label" label="Label" placeholder="label=value" onAgain={again} />
        <SelectFilter name="type" label="Event type" any="Any type" options={eventTypes} />
      </FilterBar>
      <Offers text={q} />
      {label && !label.includes("=") ? (
        <p className="nothing" role="status">
          Write the label as <code>{label}=value</code>.
        </p>
      ) : (
        <Results key={search.value} name={search.value} filters={filters} />
      )}
    </div>
  );
}

/** A text that is an id or a name leads to what it names. */
function Offers({ text }: { text: string }) {
  const { offers = [] } = useOffers(text);
  if (offers.length === 0) return null;
  return (
    <ul className="chips offers" aria-label="Found">
      {offers.map(({ title, value, href }) => (
        <li key={href}>
          <a className="button" href={href}>
            <span className="muted">{title}</span> <span className="cut">{value}</span>
          </a>
        </li>
      ))}
    </ul>
  );
}

function Results({ name, filters }: { name: string; filters: Query }) {
  const { several } = useScope();
  const { query, results, partial, scanned } = useSearch(name, filters);
  if (!query.data) return <Pending error={query.error} retry={query.refetch} />;
  if (results.length === 0 && !query.hasNextPage) {
    return (
      <NoMatch what="events" own={["q", "type", "label"]}>
        {filters.q && <p>The search is for exactly “{filters.q}”, in capitals or not.</p>}
      </NoMatch>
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
          rowHeight={filters.q ? 60 : 40}
          place={name}
          onNearEnd={query.hasNextPage && !partial && !query.error ? loadMore : undefined}
        >
          {({ owner, event, match }) => (
            <a className="result" data-tone={toneOf(event)} href={workflowLink(owner, event.trace_id, { event: event.id })}>
              <time className="cut muted" dateTime={event.time}>
                {formatDateTime(event.at)}
              </time>
              <EventGist event={event} />
              <span className="cut result-agent" title={event.source}>
                {agentName(event.source)} {several && <span className="muted">{owner}</span>}
              </span>
              {match && <Match match={match} />}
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
