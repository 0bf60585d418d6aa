import { Lock } from "lucide-react";
import { readToken } from "../api/credentials";
import { type Identity, ownTenants } from "../model/access";
import { linkTo } from "../state/router";
import { Empty } from "../ui/states";

export function NotYours({ page, linked, identity }: { page: string; linked: string; identity: Identity }) {
  const [own] = ownTenants(identity) ?? [];
  return (
    <Empty icon={Lock} title="Not yours">
      <h1 className="unseen">Another tenant’s link</h1>
      {identity.person ? (
        <p>
          You have no role in the tenant <strong>{linked}</strong>. One of its admins can give you one.
        </p>
      ) : (
        <p>
          This link is to the tenant <strong>{linked}</strong>, and your key reads only <strong>{own}</strong>.
        </p>
      )}
      <a href={linkTo(page, { tenant: "" })}>
        Go on {identity.person ? "in" : "as"} {own}
      </a>
      {!identity.person && (
        <button type="button" className="button" onClick={() => readToken.set("")}>
          Sign in with another credential
        </button>
      )}
    </Empty>
  );
}
