import { createContext, use } from "react";

/** Whose data is in view. */
export interface Scope {
  /** The tenant chosen in the switcher, to send as ?tenant=. */
  tenant?: string;
  /** Set while the reader sees every tenant. */
  shared: boolean;
  /** Set if that is more than one, so that rows should say whose they are. */
  several: boolean;
  /** The tenant of the API key, if the reader signed in with one. */
  keyTenant?: string;
  /** The tenants that the switcher offers. */
  tenants: string[];
}

export const ScopeContext = createContext<Scope>({ shared: false, several: false, tenants: [] });
export const useScope = () => use(ScopeContext);
