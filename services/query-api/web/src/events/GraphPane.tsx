import { lazy, Suspense } from "react";
import type { AgentEvent } from "../model/event";
import { Loading } from "../ui/states";
import type { Surroundings } from "./surroundings";

const CausationGraph = lazy(() => import("./CausationGraph"));

export function GraphPane(props: { events: AgentEvent[]; around: Surroundings }) {
  return (
    <Suspense fallback={<Loading />}>
      <CausationGraph {...props} />
    </Suspense>
  );
}
