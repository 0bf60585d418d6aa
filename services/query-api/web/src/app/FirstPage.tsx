import { useEffect } from "react";
import { addressNow, go, linkTo, route } from "../state/router";
import { Loading } from "../ui/states";
import { pages } from "./pages";

async function firstPage(): Promise<string> {
  for (const { name, first } of pages) {
    if (await first?.().catch(() => false)) return name;
  }
  return "workflows";
}

/** Stands at the address that names no page, until it has chosen one. */
export function FirstPage() {
  useEffect(() => {
    void firstPage().then((name) => addressNow().page === "" && go(linkTo(name, route.get().lists), "replace"));
  }, []);
  return <Loading />;
}
