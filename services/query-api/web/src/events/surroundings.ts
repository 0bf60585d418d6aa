import type { EventIndex } from "../model/causes";
import type { Run } from "../model/run";

/** Where an event is shown. */
export interface Surroundings {
  tenant: string;
  /** The events of the view, and their steps once those have been read. */
  index: EventIndex;
  run?: Run;
  /** The session that the view is about, if it is about one. */
  sessionId?: string;
}

export const stepOf = (event: { id: string }, around: Surroundings) => around.run?.stepOf.get(event.id);
