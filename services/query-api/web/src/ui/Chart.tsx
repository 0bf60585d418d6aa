import { useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { useCell } from "../model/cell";
import { formatCount, formatDateTime, formatDay, formatShortCount } from "../model/format";
import { dayMs, isMidnight } from "../model/range";
import type { Tone } from "../model/tone";
import { theme } from "../state/theme";

export interface Series {
  /** The start of the first bar and the width of each, in milliseconds. */
  start: number;
  step: number;
  values: number[];
}

interface Props {
  title: string;
  /** The figure that heads the chart while no bar is pointed at. Without it, that of the latest bar does. */
  figure?: string;
  tone: Tone;
  series: Series;
  height?: number;
  /** Spells values that are not counts. */
  format?: (value: number) => string;
  /** Called with the place of a bar that is clicked. */
  onPick?: (bar: number) => void;
}

const wholeSteps = Array.from({ length: 13 }, (_, power) => [1, 2, 5].map((n) => n * 10 ** power)).flat();
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short", hourCycle: "h23" });
const exactClock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

/** It goes by noon, since a change of the clocks moves later days by an hour. */
const dayOfBar = (start: number) => formatDay(start + dayMs / 2);

const labelPixels = 70;

/** A day's label stands under the middle of its bar. The last bar has one, and as many before it as fit. */
function underBars({ data: [middles], width }: uPlot): number[] {
  const every = Math.ceil(middles.length / Math.max(1, Math.floor(width / labelPixels) - 1));
  return Array.from(middles).filter((_, i) => (middles.length - 1 - i) % every === 0);
}

/** A card with counts over time. It brings the chart library along, so use it from a lazy page. */
export function Chart({ title, figure, tone, series: { start, step, values }, height = 150, format, onPick }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(undefined);
  const [pointed, setPointed] = useState<number | null>();
  const themeName = useCell(theme);
  const data = useMemo((): uPlot.AlignedData => [values.map((_, i) => start + (i + 0.5) * step), values], [start, step, values]);
  const pick = useEffectEvent((bar: number) => onPick?.(bar));
  const currentData = useEffectEvent(() => data);

  // biome-ignore lint/correctness/useExhaustiveDependencies: a canvas must be given the theme's colours anew
  useEffect(() => {
    const element = holder.current as HTMLDivElement;
    const style = getComputedStyle(element);
    const [bars, text, lines] = [style.color, style.caretColor, style.outlineColor];
    const axis = { stroke: text, font: `11px ${style.fontFamily}`, ticks: { show: false } };
    const labelOf = (time: number, gap: number) =>
      gap >= dayMs || isMidnight(new Date(time)) ? formatDay(time) : (gap >= 60_000 ? clock : exactClock).format(time);
    const options: uPlot.Options = {
      width: element.clientWidth,
      height,
      ms: 1,
      padding: [8, 16, 0, 0],
      legend: { show: false },
      cursor: { y: false, points: { show: false }, drag: { x: false } },
      hooks: { setCursor: [(u) => setPointed(u.cursor.idx)] },
      scales: {
        x: { range: (_, min, max) => [min - step / 2, max + step / 2] },
        y: { range: (_, __, max) => [0, Math.max(format && max > 0 ? 0 : 4, max * 1.1)] },
      },
      axes: [
        {
          ...axis,
          size: 26,
          space: labelPixels,
          ...(step >= dayMs && { splits: underBars }),
          grid: { show: false },
          values: (_, ticks, __, ___, gap) => ticks.map((t) => (step >= dayMs ? dayOfBar(t - step / 2) : labelOf(t, gap))),
        },
        {
          ...axis,
          size: format ? 64 : 44,
          space: 28,
          ...(!format && { incrs: wholeSteps }),
          grid: { stroke: lines, width: 1 },
          values: (_, ticks) => ticks.map((tick) => (format ?? formatShortCount)(tick)),
        },
      ],
      series: [
        {},
        { fill: bars, width: 0, points: { show: false }, paths: uPlot.paths.bars?.({ size: [0.8, 40], radius: 0.15 }) },
      ],
    };
    const chart = new uPlot(options, currentData(), element);
    plot.current = chart;
    chart.over.addEventListener("click", () => typeof chart.cursor.idx === "number" && pick(chart.cursor.idx));
    const observer = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height }));
    observer.observe(element);
    return () => {
      observer.disconnect();
      chart.destroy();
    };
  }, [themeName, height, step, format]);
  useEffect(() => plot.current?.setData(data), [data]);

  const bar = pointed ?? (figure === undefined ? values.findLastIndex(Boolean) : -1);
  const value = values[bar];
  return (
    <section className="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        <span className="muted">{value !== undefined && (step >= dayMs ? dayOfBar : formatDateTime)(start + bar * step)}</span>
      </header>
      <p className="figure">{value === undefined ? (figure ?? "–") : (format ?? formatCount)(value)}</p>
      <div
        ref={holder}
        className="chart"
        data-leads={Boolean(onPick)}
        data-tone={tone}
        style={{ height }}
        role="img"
        aria-label={`${title} over time`}
      />
    </section>
  );
}
