import { useQuery } from "@tanstack/react-query";
import { Compass, Lock } from "lucide-react";
import { type ReactNode, Suspense, useEffect, useMemo } from "react";
import { isRefusal, request } from "../api/client";
import { readToken } from "../api/credentials";
import { queries, useLiveRead } from "../api/queries";
import { connection, follow } from "../api/stream";
import { useCell } from "../model/cell";
import type { Identity, Tenant } from "../model/types";
import { usePageScroll } from "../state/places";
import { linkTo, useRoute } from "../state/router";
import { ScopeContext } from "../state/scope";
import { Secrets } from "../ui/Secrets";
import { Boundary, Empty, Failure, Loading } from "../ui/states";
import { FirstPage } from "./FirstPage";
import { pages } from "./pages";
import { SignIn } from "./SignIn";
import { LiveIndicator, TenantSwitcher, TopBar } from "./TopBar";

export function App() {
  const token = useCell(readToken);
  const { page: name, params } = useRoute();
  const page = pages.find((candidate) => candidate.name === name);
  const identity = useQuery({
    queryKey: ["whoami", token],
    queryFn: async (): Promise<Identity> => (await request({ path: "whoami" }, token)).json(),
  });
  useEffect(() => {
    document.title = page ? `${page.title} · AEP Pipeline` : "AEP Pipeline";
  }, [page]);
  usePageScroll();

  const content = (
    <Boundary key={name}>
      <Suspense fallback={<Loading />}>{page ? <page.component /> : name ? <NoSuchPage /> : <FirstPage />}</Suspense>
    </Boundary>
  );
  const refusal = isRefusal(identity.error, 401) ? identity.error : undefined;
  if (identity.data && !refusal) {
    const tenant = identity.data.credential === "api_key" ? undefined : params.tenant;
    // A key reads its own tenant whatever is asked for, and that may have an item of the same id.
    const own = identity.data.tenant_id;
    const linked = params.owner || params.tenant;
    const foreign = own !== null && linked && linked !== own && !page?.withoutSignIn;
    return (
      <SignedIn key={`${token} ${tenant}`} identity={identity.data} tenant={tenant}>
        {foreign ? <NotYours page={name} linked={linked} own={own} /> : content}
      </SignedIn>
    );
  }
  let main = identity.error ? <Failure error={identity.error} retry={identity.refetch} /> : <Loading />;
  if (refusal) main = page?.withoutSignIn ? content : <SignIn refusal={refusal} />;
  return (
    <>
      <TopBar />
      <Secrets />
      <main>{main}</main>
    </>
  );
}

function SignedIn({ identity, tenant, children }: { identity: Identity; tenant?: string; children: ReactNode }) {
  useEffect(() => {
    const mounted = new AbortController();
    void follow(readToken.get(), tenant, mounted.signal, () => queries.invalidateQueries({ queryKey: ["whoami"] }));
    return () => mounted.abort();
  }, [tenant]);

  const tenants: Tenant[] | undefined = useLiveRead<{ tenants: Tenant[] }>({ path: "tenants" }, ({ events }) =>
    events.some((event) => identity.tenant_id === null && !tenants?.some((known) => known.tenant_id === event.tenant_id)),
  ).data?.tenants;
  const shared = identity.tenant_id === null && !tenant;
  const several = shared && (tenants?.length ?? 0) > 1;
  const keyTenant = identity.tenant_id ?? undefined;
  const canWrite = identity.scopes.includes("write");
  const scope = useMemo(() => ({ tenant, shared, several, keyTenant, canWrite }), [tenant, shared, several, keyTenant, canWrite]);
  // Reading only once the stream is open leaves no moment in which an event could be missed.
  const ready = useCell(connection) !== "connecting";

  return (
    <ScopeContext value={scope}>
      <TopBar signedIn={identity.credential !== "none"}>
        <LiveIndicator />
        <TenantSwitcher identity={identity} tenants={tenants ?? []} />
      </TopBar>
      <Secrets />
      <main>{ready ? children : <Loading />}</main>
    </ScopeContext>
  );
}

function NoSuchPage() {
  return (
    <Empty icon={Compass} title="There is no such page">
      <a href={linkTo("workflows")}>Go to the workflows</a>
    </Empty>
  );
}

function NotYours({ page, linked, own }: { page: string; linked: string; own: string }) {
  return (
    <Empty icon={Lock} title="Not yours">
      <h1 className="unseen">Another tenant’s link</h1>
      <p>
        This link is to the tenant <strong>{linked}</strong>, and your key reads only <strong>{own}</strong>.
      </p>
      <a href={linkTo(page, { tenant: "" })}>Go on as {own}</a>
      <button type="button" className="button" onClick={() => readToken.set("")}>
        Sign in with another credential
      </button>
    </Empty>
  );
}
