import { formatCount, formatDateTime, formatShortCount, parseTime, plural } from "../../model/format";
import { runsLink } from "../../state/filters";
import { linkWith, workflowLink } from "../../state/router";
import { Age } from "../../ui/badges";
import type { FailureGroup } from "./groups";
import { Marks, StateBadge, Title, toneOf, Where } from "./parts";

export function GroupRow({ group }: { group: FailureGroup }) {
  const { id, tenant_id, count, runs, users, recovered, failed_runs, began_in, examples } = group;
  const [example] = examples;
  return (
    <li>
      <div className="failure-about">
        <h2>
          <a href={linkWith({ id, owner: tenant_id })}>
            <Title group={group} />
          </a>
        </h2>
        <div className="failure-facts muted">
          <StateBadge group={group} />
          <code className="cut">
            <Where group={group} />
          </code>
          <span>
            last <Age time={group.last_seen} />
          </span>
          <span>
            first <Age time={group.first_seen} />
          </span>
          {began_in && (
            <a className="tag" href={linkWith({ began_in })} title="List all that began in this release">
              <span className="cut">began in {began_in}</span>
            </a>
          )}
        </div>
        {example && (
          <a className="cut failure-example" href={workflowLink(tenant_id, example.trace_id)} title="Open this run">
            {example.input ? `“${example.input}”` : example.trace_id}
          </a>
        )}
      </div>
      <Sparkline group={group} />
      <div className="number">
        <strong className="failure-count" title={formatCount(count)}>
          {formatShortCount(count)}
        </strong>
        <span className="unseen">{count === 1 ? " time" : " times"}</span>
      </div>
      <div className="failure-figures">
        <a href={runsLink({ failure: id })}>{plural(runs, "run")}</a>
        {users > 0 && <span className="muted">{plural(users, "user")}</span>}
      </div>
      <div className="failure-figures">
        {failed_runs > 0 && <span className="problem">{plural(failed_runs, "run")} failed</span>}
        {recovered > 0 && <span className="muted">{formatCount(recovered)} recovered</span>}
      </div>
      <Marks group={group} />
    </li>
  );
}

/** A step with any failure has a bar that can be seen, however high the others are. */
function Sparkline({ group }: { group: FailureGroup }) {
  const { start, counts } = group.trend;
  const [height, least, most] = [32, 4, Math.max(1, ...counts)];
  const bars = counts.map((n, i) => (n > 0 ? `M${i + 0.5} ${height}v${-Math.max(least, (height * n) / most)}` : ""));
  return (
    <svg
      className="sparkline"
      data-tone={toneOf(group)}
      viewBox={`0 0 ${counts.length} ${height}`}
      preserveAspectRatio="none"
      role="img"
    >
      <title>{`Trend since ${formatDateTime(parseTime(start))}`}</title>
      <path d={bars.join("")} />
    </svg>
  );
}
