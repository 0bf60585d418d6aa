// What the one who is signed in may do. The server decides; this only says what to offer.
export const roles = ["viewer", "editor", "admin"] as const;
export type Role = (typeof roles)[number];

export interface WaysIn {
  sign_in_url?: string;
  owner_link: boolean;
}

export interface Identity {
  credential: "api_key" | "dashboard_token" | "person" | "owner" | "none";
  /** Set only for a key. */
  tenant_id: string | null;
  scopes: ("read" | "write")[];
  person?: { name: string; role_in_all_tenants: Role | "none"; tenants: { tenant_id: string; role: Role }[] };
  /** Left out if there are only keys and tokens. */
  ways_in?: WaysIn;
}

/** The tenants that may be read, or undefined if that is all of them. */
export function ownTenants({ tenant_id, person }: Identity): string[] | undefined {
  if (tenant_id !== null) return [tenant_id];
  return person?.role_in_all_tenants === "none" ? person.tenants.map((own) => own.tenant_id) : undefined;
}

/** A person's role in a tenant. Without a tenant, it is the one that they have in all. */
export function roleIn({ person }: Identity, tenant?: string): Role | "none" {
  return person?.tenants.find((own) => own.tenant_id === tenant)?.role ?? person?.role_in_all_tenants ?? "none";
}

export function edits(identity: Identity, tenant: string): boolean {
  if (identity.tenant_id !== null) return identity.tenant_id === tenant && identity.scopes.includes("write");
  return ["editor", "admin"].includes(roleIn(identity, tenant));
}

type Place = { tenant?: string; owner?: string };

/** What reads send as ?tenant=. A key needs none, and a person who may not read all sees one at a time. */
export function tenantInView(identity: Identity, { tenant, owner }: Place): string | undefined {
  if (identity.tenant_id !== null) return undefined;
  const own = ownTenants(identity);
  return own ? ([tenant, owner].find((name) => name && own.includes(name)) ?? own[0]) : tenant;
}

/** The tenant of a link, if it may not be read. A key would get its own instead, which may have an item of the same id. */
export function foreignTenant(identity: Identity, { tenant, owner }: Place): string | undefined {
  const linked = owner || tenant;
  return linked && ownTenants(identity)?.includes(linked) === false ? linked : undefined;
}
