// The filters and the range of time that the address holds.
import { useMemo } from "react";
import type { Query } from "../api/client";
import { type FilterName, type Filters, filterNames, repeats } from "../model/filters";
import { type Range, type RangeName, rangeNamed, zone } from "../model/range";
import { linkTo, type Route, route, useRoute } from "./router";
import { useScope } from "./scope";

const timeNames = ["range", "since", "until"];
const choiceNames = [...filterNames, ...timeNames];

const blank = (names: string[]): Query => Object.fromEntries(names.map((name) => [name, ""]));
/** Changes to an address that take out its range, or all its filters too. */
export const noRange = blank(timeNames);
export const noChoice = blank(choiceNames);

/** The parameters of an address that are filters or its range. */
export const choiceIn = ({ lists }: Route): Query => Object.fromEntries(choiceNames.map((name) => [name, lists[name]]));

export interface Choice extends Range {
  /** For a GET: the filters, the range and the tenant. */
  params: Query;
  /** For a JSON body. */
  filters: Filters;
  zone: string;
  /** Set if the reader has chosen a filter or a range. */
  narrowed: boolean;
}

/** `initial` is the page's range while the address names none. */
export function useChoice(initial: RangeName = "all"): Choice {
  const { params, lists } = useRoute();
  const { tenant } = useScope();
  const { since, until } = params.since || params.until ? params : rangeNamed(params.range || initial);
  return useMemo(() => {
    const given = filterNames.filter((name) => params[name]);
    const query = Object.fromEntries(given.map((name) => [name, repeats(name) ? lists[name] : params[name]]));
    return {
      params: { ...query, since, until, tenant },
      filters: { ...query, ...(params.blocked && { blocked: true }) },
      since,
      until,
      zone,
      narrowed: choiceNames.some((name) => params[name] && params[name] !== "all"),
    };
  }, [params, lists, since, until, tenant]);
}

/** The list of runs, with the filters and the range in view, and some more. */
export function runsLink(more: Query = {}): string {
  const setsTime = timeNames.some((name) => more[name]);
  return linkTo("workflows", { ...choiceIn(route.get()), ...(setsTime && noRange), ...more });
}

/** The change to an address that adds a filter. One that cannot repeat is replaced. */
export function withFilter(name: FilterName, value: string): Query {
  return { [name]: repeats(name) ? [...new Set(route.get().lists[name]).add(value)] : value };
}
