// Every view and selection is in the address, after the #, where no proxy can touch it.
import { type Params, type Query, queryString } from "../api/client";
import { Cell, useCell } from "../model/cell";

export interface Route {
  /** It is empty until the first page has been chosen. */
  page: string;
  params: Params;
  /** The parameters with all their values, for those that can repeat. */
  lists: Record<string, string[] | undefined>;
  /** Names a stay on one page, from coming to it until leaving it. Back returns to an earlier one. */
  visit: number;
}

/** The address changes a moment before `route` hears of it. */
export function addressNow(): { page: string; text: string } {
  const [, page = "", text = ""] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { page, text };
}

function current(before?: Route): Route {
  const { page, text } = addressNow();
  const query = new URLSearchParams(text);
  const visit: number = history.state?.visit ?? (before?.page === page ? before.visit : Math.random());
  if (!history.state) history.replaceState({ visit }, "");
  const lists = Object.fromEntries([...query.keys()].map((name) => [name, query.getAll(name)]));
  return { page, params: Object.fromEntries(query), lists, visit };
}

export const route = new Cell(current());
addEventListener("hashchange", () => route.set(current(route.get())));

export const useRoute = () => useCell(route);

/** The address of a page, with the tenant that is in view. */
export function linkTo(page: string, params: Query = {}): string {
  return `#/${page}${queryString({ tenant: route.get().params.tenant, ...params })}`;
}

/** The current address with some parameters changed. */
export function linkWith(changes: Query): string {
  const { page, lists } = route.get();
  return linkTo(page, { ...lists, ...changes });
}

/** Small steps, such as typing or an arrow key, replace the last entry so that Back stays useful. */
export function go(address: string, step: "push" | "replace" = "push"): void {
  if (step === "push") history.pushState(null, "", address);
  else history.replaceState(history.state, "", address);
  route.set(current(route.get()));
}

/** `owner` is the tenant of the chosen item, which `tenant` does not say while all are in view. */
export const sessionLink = (owner: string, id: string, params?: Params) => linkTo("sessions", { owner, id, ...params });
export const workflowLink = (owner: string, id: string, params?: Params) => linkTo("workflows", { owner, id, ...params });
export const conversationLink = (owner: string, id: string) => linkTo("conversations", { owner, id });
/** Without a tenant, it leads to new rules in the built-in project. */
export const rulesLink = (project: string, owner?: string) => linkTo("projects", { id: project, owner });
