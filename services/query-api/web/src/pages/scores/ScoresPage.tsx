import { ThumbsUp } from "lucide-react";
import { type Score, useScores } from "../../api/scores";
import { formatCount, formatScore, formatShare, plural } from "../../model/format";
import { type Choice, noRange, runsLink, useChoice } from "../../state/filters";
import { conversationLink, workflowLink } from "../../state/router";
import { ShareBar } from "../../ui/badges";
import { FilterBar, NoMatch } from "../../ui/FilterBar";
import { ScoreList } from "../../ui/ScoreList";
import { SortedTable } from "../../ui/SortedTable";
import { Answer, Empty } from "../../ui/states";
import { type InRelease, type Trend, useTrends } from "./trends";

const initialRange = "30d";
/** Senders choose names freely. */
const mostTrends = 24;
const firstReleases = 8;
const mostCategories = 3;

export default function ScoresPage() {
  const choice = useChoice(initialRange);
  return (
    <div className="page">
      <FilterBar title="Scores" range={initialRange} />
      <Answer to={useTrends(choice)}>
        {(trends) => {
          if (trends.length === 0) return choice.narrowed ? <NoMatch what="scores" /> : <NoScores />;
          return (
            <>
              <div className="cards wide">
                {trends.slice(0, mostTrends).map((trend) => (
                  <ByRelease key={trend.name} {...trend} />
                ))}
              </div>
              {trends.length > mostTrends && (
                <p className="muted">
                  These are the {mostTrends} commonest of {plural(trends.length, "name")}.
                </p>
              )}
              {/* The list's `name` is a score's, so it cannot follow a filter by the name of a run. */}
              {!choice.filters.name && <Latest choice={choice} />}
            </>
          );
        }}
      </Answer>
    </div>
  );
}

function NoScores() {
  return (
    <Empty icon={ThumbsUp} title="No scores in the last 30 days">
      <p>
        Give a run a thumb on its page, or send scores to <code>POST /scores</code>.
      </p>
    </Empty>
  );
}

function ByRelease({ name, count, releases }: Trend) {
  const means = releases.flatMap(({ mean }) => mean ?? []);
  const [least, most] = [Math.min(0, ...means), Math.max(1, ...means)];
  // The range is that of the scores, whose runs may be older.
  const runsOf = ({ release }: InRelease) => runsLink({ ...noRange, range: "all", score: name, ...(release && { release }) });
  return (
    <div className="card trend" data-tone="task">
      <header>
        <h2 className="cut">{name}</h2>
        <span className="muted">{plural(count, "score")}</span>
      </header>
      <SortedTable
        label={`${name} by release`}
        name={`of-${name}`}
        rows={releases}
        firstRows={firstReleases}
        keyOf={({ release }) => release ?? ""}
        columns={[
          {
            title: "Release",
            cell: (row) => (row.release ? <a href={runsOf(row)}>{row.release}</a> : <span className="muted">None</span>),
          },
          releases.some(({ categories }) => categories.length > 0) && { title: "Categories", cell: sharesOf },
          means.length > 0 && {
            title: "Level",
            minor: true,
            className: "share",
            cell: ({ mean }) => mean !== null && <ShareBar share={(mean - least) / (most - least)} />,
          },
          means.length > 0 && { title: "Mean", figure: true, cell: ({ mean }) => (mean === null ? "–" : formatScore(mean)) },
          releases.some(({ change }) => change !== undefined) && {
            title: "Change",
            figure: true,
            cell: ({ change }) => (change === undefined ? "–" : `${change > 0 ? "+" : ""}${formatScore(change)}`),
          },
          { title: "Scores", figure: true, cell: (row) => formatCount(row.count) },
        ]}
      />
    </div>
  );
}

const sharesOf = ({ categories, count }: InRelease) =>
  categories
    .slice(0, mostCategories)
    .map((category) => `${category.label} ${formatShare(category.count / count)}`)
    .join(", ");

const subjectLink = ({ tenant_id, trace_id, conversation_id }: Score) =>
  trace_id ? (
    <a href={workflowLink(tenant_id, trace_id)}>Run</a>
  ) : (
    <a href={conversationLink(tenant_id, conversation_id ?? "")}>Conversation</a>
  );

function Latest({ choice }: { choice: Choice }) {
  return (
    <div className="card">
      <h2>Latest</h2>
      <Answer to={useScores(choice.params)}>
        {({ scores }) => <ScoreList label="Latest scores" scores={scores} subject={subjectLink} />}
      </Answer>
    </div>
  );
}
