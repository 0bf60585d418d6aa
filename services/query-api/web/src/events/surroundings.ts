import type { EventIndex } from "../model/causes";

/** Where an event is shown. */
export interface Surroundings {
  tenant: string;
  /** The events of the view. */
  index: EventIndex;
  /** The session that the view is about, if it is about one. */
  sessionId?: string;
}
