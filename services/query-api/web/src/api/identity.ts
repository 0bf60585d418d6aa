// Who is signed in, and the changes that they may make to a tenant's things.
import { useQuery } from "@tanstack/react-query";
import { useCell } from "../model/cell";
import type { Identity } from "../model/types";
import { type Address, type Init, request } from "./client";
import { adminToken, readToken } from "./credentials";
import { queries } from "./queries";

const queryKey = (token: string) => ["whoami", token];

export function useIdentity() {
  const token = useCell(readToken);
  return useQuery({
    queryKey: queryKey(token),
    queryFn: async (): Promise<Identity> => (await request({ path: "whoami" }, token)).json(),
    refetchOnMount: false,
  });
}

function edits(identity: Identity | undefined, tenant: string): boolean {
  return identity?.tenant_id === tenant && identity.scopes.includes("write");
}

/** Reports whether editRequest would be let through for a tenant. */
export function useMayEdit(tenant: string): boolean {
  const hasAdminToken = useCell(adminToken) !== "";
  return edits(useIdentity().data, tenant) || hasAdminToken;
}

/** Changes something of a tenant's, as whoever is signed in if they may, and otherwise with the admin token. */
export function editRequest({ path, params }: Address, tenant: string, init: Init): Promise<Response> {
  const own = readToken.get();
  const token = edits(queries.getQueryData(queryKey(own)), tenant) ? own : adminToken.get() || own;
  return request({ path, params: { ...params, tenant } }, token, init);
}
