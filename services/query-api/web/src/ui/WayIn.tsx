// The ways to sign in, for every place that asks for more than the reader has.
import { LogIn } from "lucide-react";
import { isRefusal, queryString, request } from "../api/client";
import { adminToken, readToken } from "../api/credentials";
import { useSignedIn, useWaysIn } from "../api/identity";
import { useChange } from "../api/queries";
import { roleIn, type WaysIn } from "../model/access";
import { linkWith, useRoute } from "../state/router";
import { ActionButton } from "./controls";
import { Form } from "./forms";
import { explain } from "./states";

/** Leads through the provider and back to this view. With `again`, the provider asks who is there even if it knows. */
export function useSignInLink(ways?: WaysIn, again = false): string | undefined {
  useRoute();
  return ways?.sign_in_url && ways.sign_in_url + queryString({ view: linkWith({}), again: again ? "true" : undefined });
}

export function ProviderButton() {
  const link = useSignInLink(useWaysIn());
  const isPerson = useSignedIn()?.person;
  if (!link || isPerson) return null;
  // A token in this tab would take the session's place.
  const forgetTokens = () => [readToken, adminToken].map((token) => token.set(""));
  return (
    <a className="button primary" href={link} onClick={forgetTokens}>
      <LogIn /> Sign in with your organisation
    </a>
  );
}

export function OwnerLinkHint() {
  if (!useWaysIn()?.owner_link) return null;
  return (
    <p>
      Open the <strong>Dashboard</strong> link that <code>aep dev</code> printed, and every page is open to you. It also says
      where it keeps the admin token.
    </p>
  );
}

/** Stands in for a form that only an editor of the tenant may use. `job` completes "To …". */
export function EditorsOnly({ job, tenant }: { job: string; tenant: string }) {
  const identity = useSignedIn();
  const check = useChange(async (token: string) => {
    await request({ path: "admin/changes", params: { limit: "1" } }, token);
    adminToken.set(token);
  });
  if (identity?.person) {
    return (
      <p className="card muted">
        To {job} you must be an editor. In {tenant} you are a {roleIn(identity, tenant)}.
      </p>
    );
  }
  return (
    <div className="card way-in">
      <p>To {job}, enter the admin token, or sign in with an API key that has both the read and the write scope.</p>
      <OwnerLinkHint />
      <Form className="inline-form" onSend={({ text }) => check.start(text("token"))}>
        <label className="field">
          Admin token
          <input name="token" type="password" required autoComplete="current-password" />
        </label>
        <ActionButton type="submit">Continue</ActionButton>
        <ProviderButton />
      </Form>
      {check.error && (
        <p className="problem" role="alert">
          {isRefusal(check.error, 401) ? "That is not the admin token." : explain(check.error)}
        </p>
      )}
    </div>
  );
}
