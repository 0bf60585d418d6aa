import { useIdentity, useWaysIn } from "../api/identity";
import { useCell } from "../model/cell";
import { ActionButton } from "../ui/controls";
import { useSignInLink } from "../ui/WayIn";
import { signInProblem } from "./arrival";

const words = new Map([
  [
    "no_role",
    "You have signed in with the provider, but have no role here. Ask an admin to add your e-mail address as a member.",
  ],
  ["no_email", "The provider vouches for no e-mail address of yours, and none of your groups has a role here. Ask an admin."],
  ["expired", "That sign-in took too long, or began in another browser. Try again."],
  ["denied", "The provider did not sign you in."],
  ["provider", "The provider could not be reached, or its answer was refused. The server’s log has the cause."],
  ["unavailable", "The server could not sign you in just now. Try again."],
  ["old_link", "This link is not from the latest start of aep dev. Open the one that it printed last."],
]);

/** Says why signing in has just failed. */
export function SignInProblem() {
  const problem = useCell(signInProblem);
  const text = words.get(problem);
  const anotherAccount = useSignInLink(useWaysIn(), true);
  const isOwner = useIdentity().data?.credential === "owner";
  if (!text || isOwner) return null;
  return (
    <section aria-label="Signing in">
      <div className="banner" data-tone="failure" role="alert">
        <span className="grow">{text}</span>
        {anotherAccount && ["no_role", "no_email"].includes(problem) && (
          <a className="button" href={anotherAccount}>
            Use another account
          </a>
        )}
        <ActionButton onClick={() => signInProblem.set("")}>Dismiss</ActionButton>
      </div>
    </section>
  );
}
