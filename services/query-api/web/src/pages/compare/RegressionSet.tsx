import { useChoice } from "../../state/filters";
import { useRoute } from "../../state/router";
import { DownloadButton } from "../../ui/DownloadButton";

/** A browser holds a download in memory, and a run with its history takes some 20 KB. */
const mostRuns = 1000;

/** Saves the first runs of the list in view as test cases. */
export function RegressionSet() {
  const { params, since } = useChoice();
  const { sort } = useRoute().params;
  const listed = { ...params, since: undefined, active_since: since, sort, limit: String(mostRuns) };
  return (
    <>
      <h2>These runs as test cases</h2>
      <DownloadButton address={{ path: "regression-set", params: listed }}>Regression set</DownloadButton>
      <p className="muted">
        It has the first 1,000. For all of them, use <code>aep regression-set</code>.
      </p>
    </>
  );
}
