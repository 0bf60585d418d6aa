import type { ApiError } from "../api/client";
import { readToken } from "../api/credentials";
import { linkTo } from "../state/router";
import { TokenForm } from "../ui/TokenForm";

export function SignIn({ refusal }: { refusal: ApiError }) {
  return (
    <TokenForm
      title="Sign in"
      label="Dashboard token or read key"
      token={readToken}
      problem={readToken.get() && "That credential was refused. It is wrong, revoked, or may not read."}
    >
      {refusal.body.dashboard_token_set === false ? (
        <p>
          This server has no dashboard token. Start it with <code>DASHBOARD_TOKEN</code> set to see all tenants, or use an API key
          with the <code>read</code> scope. With <code>ADMIN_TOKEN</code> set, you can <a href={linkTo("keys")}>create a key</a>.
        </p>
      ) : (
        <p>
          The server’s <code>DASHBOARD_TOKEN</code> shows all tenants. An API key with the <code>read</code> scope shows its own.
        </p>
      )}
    </TokenForm>
  );
}
