import type { WorkflowReading } from "../../model/types";
import { linkTo } from "../../state/router";

/** Without another run, it leads to the nearest that went well. */
export const compareLink = ({ tenant_id, trace_id }: WorkflowReading, versus?: string) =>
  linkTo("compare", { owner: tenant_id, id: trace_id, versus });

export const wentWrong = ({ status, error_count, scores = [] }: WorkflowReading) =>
  status === "failed" || error_count > 0 || scores.some(({ value }) => value !== null && value < 0.5);
