import type { UseQueryResult } from "@tanstack/react-query";
import { KeyRound, Lock } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError, isRefusal } from "../api/client";
import { adminToken } from "../api/credentials";
import { useCell } from "../model/cell";
import { Empty, Outdated, Pending } from "./states";
import { TokenForm } from "./TokenForm";
import { OwnerLinkHint, ProviderButton } from "./WayIn";

interface Props<T> {
  query: UseQueryResult<T>;
  /** What the page manages, in the plural. */
  noun: string;
  title: string;
  children: (data: T) => ReactNode;
}

/** A page about what a query reads under /admin. Unless an admin is signed in, it asks for the admin token first. */
export function AdminPage<T>({ query: { data, error, refetch }, noun, title, children }: Props<T>) {
  const hasToken = useCell(adminToken) !== "";
  if (isRefusal(error, 403)) {
    return (
      <Empty icon={Lock} title="For admins">
        <h1 className="unseen">{title}</h1>
        <p>Only an admin of a tenant manages its {noun}. One of them can give you that role.</p>
      </Empty>
    );
  }
  if (error instanceof ApiError && error.message === "Admin API not configured") {
    return (
      <Empty icon={KeyRound} title={`${title} cannot be managed here yet`}>
        <p>
          Start the server with <code>ADMIN_TOKEN</code> set to a long random secret, and enter it on this page.
        </p>
      </Empty>
    );
  }
  if (isRefusal(error, 401)) {
    return (
      <TokenForm
        title={title}
        label="Admin token"
        token={adminToken}
        problem={adminToken.get() && "That is not the admin token."}
      >
        <ProviderButton />
        <OwnerLinkHint />
        <p>
          The server’s <code>ADMIN_TOKEN</code> manages the {noun} of all tenants.
        </p>
      </TokenForm>
    );
  }
  if (!data) return <Pending error={error} retry={refetch} />;
  return (
    <div className="page">
      <div className="page-title">
        <h1>{title}</h1>
        {hasToken && (
          <button type="button" className="button" onClick={() => adminToken.set("")}>
            Forget the admin token
          </button>
        )}
      </div>
      <Outdated error={error} retry={refetch} />
      {children(data)}
    </div>
  );
}
