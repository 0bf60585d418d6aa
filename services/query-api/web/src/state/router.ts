// Every view and selection is in the address, after the #, where no proxy can touch it.
import { type Params, queryString } from "../api/client";
import { Cell, useCell } from "../model/cell";

export interface Route {
  page: string;
  params: Params;
}

function current(): Route {
  const [, page = "", query = ""] = /^#?\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  return { page: page || "sessions", params: Object.fromEntries(new URLSearchParams(query)) };
}

const route = new Cell(current());
addEventListener("hashchange", () => route.set(current()));

export const useRoute = () => useCell(route);

/** The address of a page, with the tenant that is in view. */
export function linkTo(page: string, params: Params = {}): string {
  return `#/${page}${queryString({ tenant: route.get().params.tenant, ...params })}`;
}

/** The current address with some parameters changed. */
export function linkWith(changes: Params): string {
  const { page, params } = route.get();
  return linkTo(page, { ...params, ...changes });
}

/** Small steps, such as typing or an arrow key, replace the last entry so that Back stays useful. */
export function go(address: string, step: "push" | "replace" = "push"): void {
  history[step === "push" ? "pushState" : "replaceState"](null, "", address);
  route.set(current());
}

/** `owner` is the tenant of the chosen item, which `tenant` does not say while all are in view. */
export const sessionLink = (owner: string, id: string, params?: Params) => linkTo("sessions", { owner, id, ...params });
export const workflowLink = (owner: string, id: string, params?: Params) => linkTo("workflows", { owner, id, ...params });
/** Without a tenant, it leads to new rules in the built-in project. */
export const rulesLink = (project: string, owner?: string) => linkTo("projects", { id: project, owner });
