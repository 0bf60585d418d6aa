import type { ApiError } from "../api/client";
import { readToken } from "../api/credentials";
import { linkTo } from "../state/router";
import { TokenForm } from "../ui/TokenForm";
import { OwnerLinkHint, ProviderButton } from "../ui/WayIn";

function whyRefused({ body }: ApiError): string {
  if (body.reason === "revoked") return "That key has been revoked. Ask an admin for a new one.";
  if (body.reason === "no_read_scope") return "That key may not read: it lacks the read scope. Use one that has it.";
  return "This server knows no such key or dashboard token. Check that all of it was copied.";
}

export function SignIn({ refusal }: { refusal: ApiError }) {
  const { ways_in, dashboard_token_set } = refusal.body;
  const isOnlyWay = !ways_in?.sign_in_url && !ways_in?.owner_link;
  return (
    <TokenForm
      title="Sign in"
      label="Dashboard token or read key"
      token={readToken}
      problem={readToken.get() && whyRefused(refusal)}
    >
      <ProviderButton />
      <OwnerLinkHint />
      {dashboard_token_set !== false ? (
        <p>
          The server’s <code>DASHBOARD_TOKEN</code> shows all tenants. An API key with the <code>read</code> scope shows its own.
        </p>
      ) : isOnlyWay ? (
        <p>
          This server has no dashboard token. Start it with <code>DASHBOARD_TOKEN</code> set to see all tenants, or use an API key
          with the <code>read</code> scope. With <code>ADMIN_TOKEN</code> set, you can <a href={linkTo("keys")}>create a key</a>.
        </p>
      ) : (
        <p>
          An API key with the <code>read</code> scope shows its own tenant.
        </p>
      )}
    </TokenForm>
  );
}
