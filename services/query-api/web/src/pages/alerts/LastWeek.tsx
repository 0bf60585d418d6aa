import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { type Preview, previewAlert, type Rule } from "../../api/alerts";
import { isRefusal } from "../../api/client";
import { parseTime, plural } from "../../model/format";
import { hourMs } from "../../model/range";
import { Chart } from "../../ui/Chart";
import { typingPauseMs } from "../../ui/controls";
import { Answer, Problem } from "../../ui/states";
import { unitOf } from "./draft";
import { Notices } from "./parts";

const weekHours = 168;

/** Shows when a rule would have fired. */
export function LastWeek({ tenant, rule }: { tenant: string; rule: Rule }) {
  const query = useQuery({
    queryKey: ["last week", tenant, rule],
    queryFn: async ({ signal }) => {
      // The next key press ends this before it has asked anything.
      await new Promise((resolve) => setTimeout(resolve, typingPauseMs));
      return { rule, ...(await previewAlert(tenant, rule, signal)) };
    },
    placeholderData: keepPreviousData,
  });
  if (isRefusal(query.error, 400)) return <Problem error={query.error} />;
  return (
    <Answer to={query}>
      {(preview) => (
        <>
          <section className="card" aria-label="Last week" aria-busy={query.isPlaceholderData}>
            <h2>In the last week it would have fired {plural(preview.fired, "time")}</h2>
            <p className="muted">
              {preview.description} {preview.step_seconds >= hourMs / 1000 && "The week was checked once an hour."}
            </p>
            {preview.notices.length > 0 && (
              <Notices label="What it would have told" tenant={tenant} notices={preview.notices.slice(0, 20)} />
            )}
          </section>
          {preview.points.length > 0 && <Levels rule={preview.rule} points={preview.points} />}
        </>
      )}
    </Answer>
  );
}

function Levels({ rule, points }: { rule: Rule; points: Preview["points"] }) {
  const { format } = unitOf(rule.query?.measures[0] ?? "");
  const series = useMemo(() => {
    const values = [...Array(Math.max(weekHours - points.length, 0)).fill(0), ...points.map(({ value }) => value ?? 0)];
    return { start: parseTime(points.at(-1)?.time ?? "") - (values.length - 1) * hourMs, step: hourMs, values };
  }, [points]);
  const falls = (rule.below ?? rule.below_usual) !== undefined;
  const known = points.flatMap(({ value }) => value ?? []);
  return (
    <Chart
      title={falls ? "The lowest in each hour" : "The highest in each hour"}
      figure={known.length > 0 ? format((falls ? Math.min : Math.max)(...known)) : "–"}
      tone="task"
      series={series}
      format={format}
    />
  );
}
