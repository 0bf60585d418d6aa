import { Suspense } from "react";
import { lazyWhenUp } from "../api/lazy";
import type { AgentEvent } from "../model/event";
import { Loading } from "../ui/states";
import type { Surroundings } from "./surroundings";

const CausationGraph = lazyWhenUp(() => import("./CausationGraph"));

export function GraphPane(props: { events: AgentEvent[]; around: Surroundings }) {
  return (
    <Suspense fallback={<Loading />}>
      <CausationGraph {...props} />
    </Suspense>
  );
}
