import { Cell } from "../model/cell";

/** Keeps a secret for as long as the tab is open. It is "" while there is none. */
function secret(name: string): Cell<string> {
  const cell = new Cell(sessionStorage.getItem(name) ?? "");
  cell.subscribe(() => (cell.get() ? sessionStorage.setItem(name, cell.get()) : sessionStorage.removeItem(name)));
  return cell;
}

/** The dashboard token or a read key. */
export const readToken = secret("aep.token");
export const adminToken = secret("aep.admin-token");

export function takeTokenFromAddress(): void {
  const url = new URL(location.href);
  // A token has no spaces, so a + in a pasted link is a +, as base64 has them.
  const token = new URLSearchParams(url.search.replaceAll("+", "%2B")).get("token");
  if (token === null) return;
  url.searchParams.delete("token");
  history.replaceState(history.state, "", url);
  readToken.set(token.trim());
}
