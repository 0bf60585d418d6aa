import { anyEvent, useLiveRead } from "../../api/queries";
import { lag, noticeableLagSeconds } from "../../api/stream";
import { useCell } from "../../model/cell";
import { formatCount, formatDuration, plural } from "../../model/format";
import { dayMs, hourMs, midnight } from "../../model/range";
import { type Tone, toneOfType } from "../../model/tone";
import { type EventType, eventTypes, type Hour, type Tenant } from "../../model/types";
import { linkTo } from "../../state/router";
import { useScope } from "../../state/scope";
import { ShareBar } from "../../ui/badges";
import { Chart } from "../../ui/Chart";
import { Tabs, useTab } from "../../ui/controls";
import { Outdated, Pending } from "../../ui/states";
import { Tile } from "../../ui/Tile";
import { Arrivals } from "./Arrivals";
import { FailedSessions } from "./FailedSessions";
import { Rejections } from "./Rejections";

const ranges = [
  { name: "24h", title: "24 hours", bars: 24, step: hourMs },
  { name: "7d", title: "7 days", bars: 42, step: 4 * hourMs },
  { name: "30d", title: "30 days", bars: 30, step: dayMs },
] as const;

const sum = (numbers: number[]) => numbers.reduce((a, b) => a + b, 0);

type Measure = (hour: Hour) => number;

const ofType = (type: EventType) => (hour: Hour) => hour.counts[type] ?? 0;

const charts: { title: string; tone: Tone; measure: Measure }[] = [
  { title: "Events", tone: "task", measure: (hour) => sum(Object.values(hour.counts)) },
  { title: "Failures", tone: "failure", measure: (hour) => hour.failures ?? 0 },
  { title: "Policy blocks", tone: "policy", measure: ofType("policy.blocked") },
];

export default function OverviewPage() {
  const { tenant } = useScope();
  const { bars, step, title: rangeTitle } = useTab("range", ranges);
  // The server sums by the hour of UTC, so a day begins at the nearest of those to the reader's midnight.
  const today = Math.round(midnight(new Date()).getTime() / hourMs) * hourMs;
  const start = today + (Math.floor((Date.now() - today) / step) + 1 - bars) * step;
  const [since, until] = [start, start + bars * step].map((ms) => new Date(ms).toISOString());
  const activity = useLiveRead<{ hours: Hour[] }>({ path: "activity", params: { tenant, since, until } }, anyEvent, 2000);
  const tenants = useLiveRead<{ tenants: Tenant[] }>({ path: "tenants", params: { tenant } }, anyEvent, 2000).data?.tenants;
  const total = (field: Exclude<keyof Tenant, "tenant_id">) => (tenants ? formatCount(sum(tenants.map((t) => t[field]))) : "–");

  const hours = activity.data?.hours;
  const countsOf = (measure: Measure) => {
    const values = new Array<number>(bars).fill(0);
    for (const hour of hours ?? []) {
      const bar = Math.floor((Date.parse(hour.hour) - start) / step);
      values[bar] = (values[bar] ?? 0) + measure(hour);
    }
    return values;
  };

  return (
    <div className="page">
      <div className="page-title">
        <h1>Overview</h1>
        <Tabs name="range" label="Time range" tabs={ranges} className="segments" />
      </div>
      <div className="cards tiles">
        <Tile title="Stored events" figure={total("event_count")} note="Since the beginning" />
        <Tile
          title="Sessions"
          figure={total("session_count")}
          note={<a href={linkTo("sessions", { status: "running" })}>See those running</a>}
        />
        <Tile
          title="Workflows"
          figure={total("workflow_count")}
          note={<a href={linkTo("workflows", { status: "failed" })}>See those that failed</a>}
        />
        <LagTile />
      </div>
      {hours ? (
        <>
          <Outdated error={activity.error} retry={activity.refetch} />
          <div className="cards">
            {charts.map(({ title, tone, measure }) => {
              const values = countsOf(measure);
              return (
                <Chart key={title} title={title} tone={tone} figure={formatCount(sum(values))} series={{ start, step, values }} />
              );
            })}
          </div>
        </>
      ) : (
        <Pending error={activity.error} retry={activity.refetch} />
      )}
      <div className="cards">
        <Arrivals />
        <ByType note={`Last ${rangeTitle}`} counts={eventTypes.map((type) => [type, sum(countsOf(ofType(type)))])} />
        <FailedSessions />
      </div>
      <Rejections />
    </div>
  );
}

function LagTile() {
  const reading = useCell(lag);
  if (typeof reading?.seconds !== "number") {
    return (
      <Tile title="Ingest lag" figure="–" note={reading ? "Kafka or Postgres is not answering" : "Waiting for the server"} />
    );
  }
  const { seconds, events } = reading;
  const waiting = events ? `${plural(events, "event")} waiting to be stored` : "Age of the oldest event not yet stored";
  return (
    <Tile
      title="Ingest lag"
      figure={formatDuration(1000 * seconds)}
      note={seconds > 0 ? waiting : "Every accepted event is stored"}
      alarming={seconds >= noticeableLagSeconds}
    />
  );
}

function ByType({ note, counts }: { note: string; counts: [EventType, number][] }) {
  const most = Math.max(1, ...counts.map(([, count]) => count));
  return (
    <section className="card" aria-label="Events by type">
      <header>
        <h2>Events by type</h2>
        <span className="muted">{note}</span>
      </header>
      <ul className="shares">
        {counts.map(([type, count]) => (
          <li key={type} data-tone={toneOfType(type)}>
            <code>{type}</code>
            <ShareBar share={count / most} />
            <span className="number">{formatCount(count)}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}
