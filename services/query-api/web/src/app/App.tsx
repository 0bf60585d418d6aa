import { Compass } from "lucide-react";
import { type ReactNode, Suspense, useEffect, useMemo } from "react";
import { isRefusal } from "../api/client";
import { readToken } from "../api/credentials";
import { rereadIdentity, useIdentity } from "../api/identity";
import { connection, follow } from "../api/stream";
import { foreignTenant, type Identity, ownTenants, tenantInView } from "../model/access";
import { useCell } from "../model/cell";
import { usePageScroll } from "../state/places";
import { linkTo, useRoute } from "../state/router";
import { ScopeContext } from "../state/scope";
import { Secrets } from "../ui/Secrets";
import { Boundary, Empty, Loading, Pending } from "../ui/states";
import { FirstPage } from "./FirstPage";
import { NotYours } from "./NotYours";
import { pages } from "./pages";
import { SignIn } from "./SignIn";
import { SignInProblem } from "./SignInProblem";
import { TenantSwitcher, useTenants } from "./TenantSwitcher";
import { LiveIndicator, TopBar } from "./TopBar";

export function App() {
  const token = useCell(readToken);
  const { page: name, params } = useRoute();
  const page = pages.find((candidate) => candidate.name === name);
  const identity = useIdentity();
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
    const foreign = !page?.withoutSignIn && foreignTenant(identity.data, params);
    return (
      <SignedIn key={token} identity={identity.data} tenant={tenantInView(identity.data, params)}>
        {foreign ? <NotYours page={name} linked={foreign} identity={identity.data} /> : content}
      </SignedIn>
    );
  }
  let main = <Pending error={identity.error} retry={identity.refetch} />;
  if (refusal) main = page?.withoutSignIn ? content : <SignIn refusal={refusal} />;
  return (
    <>
      <TopBar />
      <SignInProblem />
      <Secrets />
      <main>{main}</main>
    </>
  );
}

function SignedIn({ identity, tenant, children }: { identity: Identity; tenant?: string; children: ReactNode }) {
  useEffect(() => {
    const mounted = new AbortController();
    void follow(readToken.get(), tenant, mounted.signal, rereadIdentity);
    return () => mounted.abort();
  }, [tenant]);

  const tenants = useTenants(identity);
  const shared = !ownTenants(identity) && !tenant;
  const several = shared && tenants.length > 1;
  const keyTenant = identity.tenant_id ?? undefined;
  const scope = useMemo(() => ({ tenant, shared, several, keyTenant, tenants }), [tenant, shared, several, keyTenant, tenants]);
  // Reading only once the stream is open leaves no moment in which an event could be missed.
  const ready = useCell(connection) !== "connecting";

  return (
    <ScopeContext value={scope}>
      <TopBar>
        <LiveIndicator />
        <TenantSwitcher identity={identity} tenants={tenants} />
      </TopBar>
      <SignInProblem />
      <Secrets />
      <main key={tenant}>{ready ? children : <Loading />}</main>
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
