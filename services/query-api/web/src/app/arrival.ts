// What an address brings from signing in: the code in the link of `aep dev`, or why the provider's sign-in failed.
import { isRefusal, request } from "../api/client";
import { readToken } from "../api/credentials";
import { queries } from "../api/queries";
import { Cell } from "../model/cell";
import { go } from "../state/router";

/** The server's name for what went wrong, or "old_link". */
export const signInProblem = new Cell("");

async function takeOwnerLink(): Promise<void> {
  const code = /^#owner=(\w*)/.exec(location.hash)?.[1];
  if (code === undefined) return;
  go("#/", "replace");
  try {
    await request({ path: "auth/owner" }, code, { method: "POST" });
    signInProblem.set("");
    readToken.set("");
    await queries.resetQueries();
  } catch (error) {
    signInProblem.set(isRefusal(error) ? "old_link" : "unavailable");
  }
}

/** Takes both out of the address. The page is drawn after it. */
export function arrive(): Promise<void> {
  const url = new URL(location.href);
  signInProblem.set(url.searchParams.get("problem") ?? "");
  if (url.searchParams.has("problem")) {
    url.searchParams.delete("problem");
    history.replaceState(null, "", url);
  }
  // A link that is pasted into an open tab loads no page.
  addEventListener("hashchange", takeOwnerLink);
  return takeOwnerLink();
}
