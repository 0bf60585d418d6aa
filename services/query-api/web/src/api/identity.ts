// Who is signed in, and the changes that they may make to a tenant's things.
import { useQuery } from "@tanstack/react-query";
import { edits, type Identity, type WaysIn } from "../model/access";
import { useCell } from "../model/cell";
import { type Address, type Init, isRefusal, request } from "./client";
import { adminToken, readToken } from "./credentials";
import { queries, quietChangeMs } from "./queries";

const queryKey = (token: string) => ["whoami", token];

export function useIdentity() {
  const token = useCell(readToken);
  return useQuery({
    queryKey: queryKey(token),
    queryFn: async (): Promise<Identity> => (await request({ path: "whoami" }, token)).json(),
    refetchOnMount: false,
    retryOnMount: false,
  });
}

/** Asks again who is signed in. */
export const rereadIdentity = () => queries.invalidateQueries({ queryKey: ["whoami"] });

/** Nothing announces that a person's roles have changed. Returns a function that stops it. */
export function watchRoles(): () => void {
  const timer = setInterval(rereadIdentity, quietChangeMs);
  return () => clearInterval(timer);
}

/** Who is signed in, or undefined once their credential is refused. */
export function useSignedIn(): Identity | undefined {
  const { data, error } = useIdentity();
  return isRefusal(error, 401) ? undefined : data;
}

export function useWaysIn(): WaysIn | undefined {
  const { data, error } = useIdentity();
  return isRefusal(error, 401) ? error.body.ways_in : data?.ways_in;
}

/** Forgets the tokens of this tab, and ends the browser's session. */
export async function signOut(): Promise<void> {
  adminToken.set("");
  try {
    await request({ path: "auth/sign-out" }, "", { method: "POST" });
  } finally {
    readToken.set("");
  }
  await queries.resetQueries();
}

/** Reports whether editRequest would be let through for a tenant. */
export function useMayEdit(tenant: string): boolean {
  return useEditable()(tenant);
}

/** useMayEdit for a list whose items have several tenants. */
export function useEditable(): (tenant: string) => boolean {
  const identity = useSignedIn();
  const hasAdminToken = useCell(adminToken) !== "";
  return (tenant) => hasAdminToken || (identity !== undefined && edits(identity, tenant));
}

/** Changes something of a tenant's, as whoever is signed in if they may, and otherwise with the admin token. */
export function editRequest({ path, params }: Address, tenant: string, init: Init): Promise<Response> {
  const own = readToken.get();
  const { data, error } = queries.getQueryState<Identity>(queryKey(own)) ?? {};
  const token = data && !isRefusal(error, 401) && edits(data, tenant) ? own : adminToken.get() || own;
  return request({ path, params: { ...params, tenant } }, token, init);
}
