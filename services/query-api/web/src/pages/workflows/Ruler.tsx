import { type ScaleLinear, scaleLinear } from "d3-scale";
import { type PointerEvent, useState } from "react";
import { formatOffset } from "../../model/format";
import { go, linkWith, useRoute } from "../../state/router";

/** Maps milliseconds since a workflow's start to a percentage of the track. */
export type Axis = ScaleLinear<number, number>;

/** Returns the time range that the address chooses, or else the whole run. */
export function useAxis(length: number): { axis: Axis; zoomed: boolean } {
  const { params } = useRoute();
  const [from, to] = [Number(params.from ?? 0), Number(params.to)];
  const zoomed = from < to;
  // A round end changes seldom, so bars stay put while a run goes on.
  const axis = zoomed ? scaleLinear([from, to], [0, 100]) : scaleLinear([0, length * 1.02 || 1], [0, 100]).nice(6);
  return { axis, zoomed };
}

/** The time axis. Dragging across it zooms in. */
export function Ruler({ axis }: { axis: Axis }) {
  const [drag, setDrag] = useState<[number, number]>();
  const placeOf = (e: PointerEvent) => {
    const { left, width } = e.currentTarget.getBoundingClientRect();
    return Math.min(100, Math.max(0, (100 * (e.clientX - left)) / width));
  };
  const [from, to] = drag ? [Math.min(...drag), Math.max(...drag)] : [0, 0];
  const ticks = axis.ticks(6);
  const step = (ticks[1] ?? 1) - (ticks[0] ?? 0);
  return (
    <div
      className="track ruler"
      title="Drag to zoom in"
      onPointerDown={(e) => {
        e.currentTarget.setPointerCapture(e.pointerId);
        setDrag([placeOf(e), placeOf(e)]);
      }}
      onPointerMove={(e) => drag && setDrag([drag[0], placeOf(e)])}
      onLostPointerCapture={() => {
        if (to - from > 1) go(linkWith({ from: axis.invert(from).toFixed(3), to: axis.invert(to).toFixed(3) }));
        setDrag(undefined);
      }}
    >
      {ticks.map(
        (tick) =>
          axis(tick) < 95 && (
            <span key={tick} className="tick" style={{ left: `${axis(tick)}%` }}>
              {formatOffset(tick, step)}
            </span>
          ),
      )}
      {drag && <span className="brush" style={{ left: `${from}%`, width: `${to - from}%` }} />}
    </div>
  );
}
