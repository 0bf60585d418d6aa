// A real OpenID Connect provider on loopback, whose accounts a test can change.
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import type { Server } from "./server";

export const client = { id: "aep", secret: "a secret+with/signs=" };

export interface Account {
  email?: string;
  email_verified?: boolean;
  groups?: string[];
}

export interface IdentityProvider extends Server {
  /** By the name to sign in with. */
  accounts: Map<string, Account>;
}

/** Its host is localhost, which to a browser is another site than 127.0.0.1. */
export async function startProvider(redirectUri: string): Promise<IdentityProvider> {
  const accounts = new Map<string, Account>();
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const url = `http://localhost:${(listener.address() as AddressInfo).port}`;
  const provider = new Provider(url, {
    clients: [
      {
        client_id: client.id,
        client_secret: client.secret,
        redirect_uris: [redirectUri],
        grant_types: ["authorization_code", "refresh_token"],
      },
    ],
    claims: { email: ["email", "email_verified"], groups: ["groups"] },
    findAccount(_, sub) {
      const account = accounts.get(sub);
      return account && { accountId: sub, claims: () => ({ sub, ...account }) };
    },
    pkce: { required: () => true },
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    // Its own pages load fonts from elsewhere.
    features: { devInteractions: { enabled: false } },
    renderError: (context, out) => {
      context.body = out;
    },
    cookies: { keys: ["signs the provider's cookies"] },
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, RefreshToken: 600, Session: 600 },
  });

  async function interact(request: IncomingMessage, reply: ServerResponse) {
    if (request.method === "GET") {
      const form = `<form method="post"><label>Account <input name="account"></label></form>`;
      return reply.writeHead(200, { "Content-Type": "text/html" }).end(form);
    }
    const accountId = new URLSearchParams(await text(request)).get("account") ?? "";
    if (!accounts.has(accountId)) return provider.interactionFinished(request, reply, { error: "access_denied" });
    const grant = new provider.Grant({ accountId, clientId: client.id });
    grant.addOIDCScope("openid email groups");
    return provider.interactionFinished(request, reply, { login: { accountId }, consent: { grantId: await grant.save() } });
  }

  const protocol = provider.callback();
  listener.on("request", (request, reply) => (request.url?.startsWith("/interaction/") ? interact : protocol)(request, reply));
  return {
    url,
    accounts,
    async stop() {
      listener.close().closeAllConnections();
    },
  };
}
