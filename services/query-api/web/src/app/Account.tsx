import { LogOut, UserRound } from "lucide-react";
import { useEffect } from "react";
import { signOut, useSignedIn, watchRoles } from "../api/identity";
import { useChange } from "../api/queries";
import { roleIn } from "../model/access";
import { useScope } from "../state/scope";
import { IconButton } from "../ui/controls";
import { explain } from "../ui/states";

/** Who is signed in, with their role in the tenant in view, and the way out. */
export function Account() {
  const identity = useSignedIn();
  const { tenant } = useScope();
  const leaving = useChange(signOut);
  const isPerson = identity?.credential === "person";
  useEffect(() => (isPerson ? watchRoles() : undefined), [isPerson]);
  if (!identity || identity.credential === "none") return null;
  return (
    <>
      {identity.person && (
        <span className="account" title={`Signed in as ${identity.person.name}`}>
          <UserRound />
          <span className="cut">{identity.person.name}</span>
          {isPerson && <span className="tag">{roleIn(identity, tenant)}</span>}
        </span>
      )}
      <IconButton icon={LogOut} label="Sign out" onClick={() => leaving.start()} />
      {leaving.error && (
        <span className="problem" role="alert" title={explain(leaving.error)}>
          Still signed in
        </span>
      )}
    </>
  );
}
