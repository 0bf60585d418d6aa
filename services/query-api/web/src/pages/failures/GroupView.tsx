import { SearchX } from "lucide-react";
import { isRefusal } from "../../api/client";
import { formatCount, formatDateTime, formatShare, parseTime, plural } from "../../model/format";
import { noRange, runsLink, useChoice } from "../../state/filters";
import { go, linkWith, workflowLink } from "../../state/router";
import { Age, Fact, ShareBar, StatusBadge } from "../../ui/badges";
import { Chart } from "../../ui/Chart";
import { Covered } from "../../ui/Covered";
import { BackLink } from "../../ui/controls";
import { FilterBar } from "../../ui/FilterBar";
import { Answer, Empty } from "../../ui/states";
import { figures, Table } from "../../ui/Table";
import { Tile } from "../../ui/Tile";
import { type FailureGroup, useFailure } from "./groups";
import { Marks, StateBadge, Title, toneOf, Where } from "./parts";

interface Of {
  group: FailureGroup;
}

const listLink = () => linkWith({ id: "", owner: "" });
const when = (time: string, release?: string) => formatDateTime(parseTime(time)) + (release ? `, in ${release}` : "");

export function GroupView({ id, owner }: { id: string; owner?: string }) {
  const query = useFailure(id, owner);
  const choice = useChoice();
  return (
    <>
      <FilterBar title="Failures" />
      {isRefusal(query.error, 404) ? (
        <Empty icon={SearchX} title="There is no such group">
          <p>Its runs may have been pruned or erased.</p>
          <a href={listLink()}>Go to the list</a>
        </Empty>
      ) : (
        <Answer to={query}>
          {(group) => (
            <>
              <Heading group={group} />
              <Covered covered={group.covered} asked={choice} />
              <Figures group={group} />
              <div className="failure-spread">
                <Trend group={group} />
                <Releases group={group} />
              </div>
              <Examples group={group} />
            </>
          )}
        </Answer>
      )}
    </>
  );
}

function Heading({ group }: Of) {
  const { state, marked_at, marked_by, returned_at } = group;
  return (
    <section className="card failure-heading" aria-label="Group">
      <div>
        <BackLink href={listLink()} label="All failures" />
        <h2>
          <Title group={group} />
        </h2>
        <StateBadge group={group} />
        <Marks group={group} />
      </div>
      <dl className="facts">
        <Fact name="In">
          <Where group={group} />
        </Fact>
        <Fact name="First seen">{when(group.first_seen, group.began_in)}</Fact>
        <Fact name="Last seen">{when(group.last_seen)}</Fact>
        {marked_at && (
          <Fact name={state === "ignored" ? "Ignored" : "Resolved"}>
            {when(marked_at)}
            {marked_by && ` by ${marked_by}`}
          </Fact>
        )}
        {returned_at && <Fact name="Came back">{when(returned_at, group.returned_in)}</Fact>}
      </dl>
    </section>
  );
}

function Figures({ group: { count, runs, users, recovered, failed_runs } }: Of) {
  const share = (part: number, whole: number) => formatShare(whole > 0 ? part / whole : 0);
  return (
    <div className="cards tiles">
      <Tile title="Runs hit" figure={formatCount(runs)} note={`${plural(count, "time")} in all`} />
      <Tile title="Users hit" figure={formatCount(users)} note="of runs that name their user" />
      <Tile title="Recovered" figure={formatCount(recovered)} note={`work went on ${share(recovered, count)} of the time`} />
      <Tile
        title="Runs it failed"
        figure={formatCount(failed_runs)}
        note={`${share(failed_runs, runs)} of those hit`}
        alarming={failed_runs > 0}
      />
    </div>
  );
}

function Trend({ group }: Of) {
  const [start, step] = [parseTime(group.trend.start), group.trend.step_seconds * 1000];
  const edge = (bar: number) => new Date(start + bar * step).toJSON();
  return (
    <Chart
      title="Trend"
      figure={formatCount(group.count)}
      tone={toneOf(group)}
      series={{ start, step, values: group.trend.counts }}
      onPick={(bar) => go(linkWith({ ...noRange, since: edge(bar), until: edge(bar + 1) }))}
    />
  );
}

function Releases({ group }: Of) {
  if (group.releases.length === 0) return null;
  return (
    <div className="card breakdown">
      <h2>By release</h2>
      <Table label="By release" columns={["Release", "Share", ...figures("Times")]}>
        {group.releases.map(({ release, count }) => (
          <tr key={release}>
            <td>
              <a href={runsLink({ failure: group.id, release })}>{release}</a>
            </td>
            <td className="share" data-tone={toneOf(group)}>
              <ShareBar share={count / group.count} />
            </td>
            <td className="number">{formatCount(count)}</td>
          </tr>
        ))}
      </Table>
    </div>
  );
}

function Examples({ group: { id, tenant_id, examples } }: Of) {
  if (examples.length === 0) return <p className="nothing">It has not happened in this time, with these filters.</p>;
  const hasErrors = examples.some(({ error }) => error);
  return (
    <div className="card">
      <header>
        <h2>Latest runs</h2>
        <a href={runsLink({ failure: id })}>All its runs</a>
      </header>
      <Table
        label="Latest runs"
        columns={["Question", hasErrors && "As it was sent", "Status", "User", "Release", ...figures("When")]}
      >
        {examples.map(({ trace_id, event_id, input, error, status, user_id, release, started_at }) => (
          <tr key={trace_id}>
            <td>
              <a href={workflowLink(tenant_id, trace_id, { event: event_id })} title={input}>
                {input || trace_id}
              </a>
            </td>
            {hasErrors && <td className="wraps">{error}</td>}
            <td>
              <StatusBadge status={status} />
            </td>
            <td>{user_id ?? "–"}</td>
            <td>{release ?? "–"}</td>
            <td className="number muted">
              <Age time={started_at} />
            </td>
          </tr>
        ))}
      </Table>
    </div>
  );
}
