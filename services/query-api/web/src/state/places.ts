// Where the reader was in a view, so that coming back finds it as it was left.
import { useEffect, useMemo } from "react";
import { readToken } from "../api/credentials";
import { route, useRoute } from "./router";

/** A list's place holds its rows, so only this many are kept. */
const mostPlaces = 16;

const places = new Map<string, { of: string; value: unknown }>();
readToken.subscribe(() => places.clear());

function placeOf<T>(visit: number, part: string, of: string): { value?: T } {
  const key = `${visit} ${part}`;
  const known = places.get(key);
  const place = known?.of === of ? known : { of, value: undefined };
  places.delete(key);
  places.set(key, place);
  for (const oldest of [...places.keys()].slice(0, -mostPlaces)) places.delete(oldest);
  return place as { value?: T };
}

/** A box that outlives its component, for this visit to the page, and until `part` shows something other than `of`. */
export function usePlace<T>(part: string, of: string): { value?: T } {
  const { visit } = useRoute();
  return useMemo(() => placeOf<T>(visit, part, of), [visit, part, of]);
}

/** A page's content arrives in parts. After this long, what is missing will not come. */
const restoreMs = 3000;

/** Notes how far the `.page` in view is scrolled, and scrolls it there again when the reader comes back. */
export function usePageScroll(): void {
  const { visit, params } = useRoute();
  const part = `page ${params.id}`;
  useEffect(() => {
    const place = placeOf<number>(visit, part, "");
    const [wanted, deadline] = [place.value, performance.now() + restoreMs];
    const mounted = new AbortController();
    let frame = 0;
    const restore = () => {
      const page = document.querySelector(".page");
      page?.scrollTo(0, wanted ?? 0);
      const short = (page?.scrollTop ?? 0) + 1 < (wanted ?? 0);
      frame = short && performance.now() < deadline ? requestAnimationFrame(restore) : 0;
    };
    if (wanted !== undefined) restore();
    const note = ({ target }: Event) => {
      const here = frame === 0 && route.get().visit === visit;
      if (here && target instanceof Element && target.matches(".page")) place.value = target.scrollTop;
    };
    document.addEventListener("scroll", note, { capture: true, signal: mounted.signal });
    return () => {
      mounted.abort();
      cancelAnimationFrame(frame);
    };
  }, [visit, part]);
}
