// The filters that choose runs, under the API's names.

export const filterTitles = {
  status: "Status",
  name: "Name",
  user_id: "User",
  conversation_id: "Conversation",
  environment: "Environment",
  release: "Release",
  tag: "Tag",
  agent: "Agent",
  model: "Model",
  tool: "Tool",
  score: "Score",
  failure: "Failure",
  source: "Source",
  operation: "Operation",
  blocked: "Blocked",
  policy: "Policy",
  action_blocked: "Blocked action",
  blocked_source: "Blocked source",
  logic_id: "Logic ID",
  deployment_id: "Deployment",
} as const;

export type FilterName = keyof typeof filterTitles;
export const filterNames = Object.keys(filterTitles) as FilterName[];

/** Reports whether a filter may be given several times. */
export const repeats = (name: FilterName) => name === "tag" || name === "score";

/** The member `filters` of a JSON body. */
export type Filters = Partial<Record<FilterName, string | string[] | true>>;
