import { useQuery } from "@tanstack/react-query";
import { useCell } from "../model/cell";
import { type Address, type Init, type Params, queryString, request } from "./client";
import { adminToken } from "./credentials";

export interface ApiKey {
  id: string;
  keyPrefix: string;
  tenantId: string;
  projectId: string;
  label: string;
  scopes: string[];
  signingEnabled: boolean;
  createdAt: string;
  active: boolean;
}

export interface Project {
  id: string;
  name: string;
  tenantId: string;
  eventQuota: number | null;
  retentionDays: number | null;
  /** In the built-in project, the retention of each tenant that has set one. */
  tenantRetentionDays?: Record<string, number>;
  eventsPerSecond: number | null;
  usage: number;
}

/** The project of the keys that name none. It serves every tenant, and has rules for each. */
export const builtInProject = "default";

export interface Rules {
  fields: string[];
  patterns: { name: string; regex: string }[];
  presets: string[];
}

/** The rules for one tenant's keys in one project. */
export interface RuleSet {
  projectId: string;
  tenantId: string;
  rules: Rules;
  etag: string;
}

export function findRuleSet(ruleSets: RuleSet[], projectId: string, tenantId: string): RuleSet | undefined {
  return ruleSets.find((set) => set.projectId === projectId && set.tenantId === tenantId);
}

/** Calls a route under /admin. */
export function adminRequest({ path, params }: Address, init?: Init): Promise<Response> {
  return request({ path: `admin/${path}`, params }, adminToken.get(), init);
}

function useAdminQuery<T>(name: string, queryFn: () => Promise<T>) {
  return useQuery({ queryKey: ["admin", useCell(adminToken), name], queryFn, retry: false, gcTime: 0 });
}

const adminRead = async <T>(path: string, params?: Params): Promise<T> => (await adminRequest({ path, params })).json();

/** Without a token it still asks, as whoever is signed in. */
export const useAdminRead = <T>(path: string, params?: Params) =>
  useAdminQuery(path + queryString(params), () => adminRead<T>(path, params));

/** What decides a key's limits and redaction. */
export interface ProjectSettings {
  projects: Project[];
  ruleSets: RuleSet[];
  keys: ApiKey[];
}

export function useProjectSettings() {
  return useAdminQuery<ProjectSettings>("project settings", async () =>
    Object.assign({}, ...(await Promise.all(["projects", "redaction", "keys"].map((path) => adminRead(path))))),
  );
}

/** The tenants that have a key or a project, in order. */
export function knownTenants({ projects, keys }: ProjectSettings): string[] {
  return [...new Set([...projects.filter(({ id }) => id !== builtInProject), ...keys].map(({ tenantId }) => tenantId))].sort();
}
