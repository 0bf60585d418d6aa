import { type Alert, changeAlerts, type Notice } from "../../api/alerts";
import { useMayEdit } from "../../api/identity";
import { useChange, usePolledRead } from "../../api/queries";
import { go, linkTo } from "../../state/router";
import { useScope } from "../../state/scope";
import { Age, Fact } from "../../ui/badges";
import { ActionButton, ConfirmButton } from "../../ui/controls";
import { SendTest } from "../../ui/SendTest";
import { Answer, Problem } from "../../ui/states";
import { Notices, rereadMs, StateBadge } from "./parts";
import { RuleEditor } from "./RuleEditor";

function useOfAlert<T>(id: string, part = "") {
  const address = { path: `alerts/${encodeURIComponent(id)}${part}`, params: { tenant: useScope().tenant } };
  return usePolledRead<T>(address, rereadMs);
}

export function AlertView({ id }: { id: string }) {
  const query = useOfAlert<Alert>(id);
  const history = useOfAlert<{ notices: Notice[] }>(id, "/history");
  return (
    <Answer to={query}>
      {(alert) => (
        <>
          <Heading alert={alert} />
          <div className="card">
            <h2>History</h2>
            <Answer to={history}>
              {({ notices }) =>
                notices.length === 0 ? (
                  <p className="muted">It has not fired in the last 30 days.</p>
                ) : (
                  <Notices label="History" tenant={alert.tenant_id} notices={notices} />
                )
              }
            </Answer>
          </div>
          <RuleEditor key={alert.updated_at} tenant={alert.tenant_id} alert={alert} />
        </>
      )}
    </Answer>
  );
}

/** The list of the runs behind a rule's figure. */
function runsOf({ query, tenant_id }: Alert): string {
  const filters = Object.entries(query?.filters ?? {}).map(([name, value]) => [name, value === true ? "true" : value]);
  const status = query?.of === "workflows" && query.measures[0].startsWith("fail") ? "failed" : undefined;
  return linkTo("workflows", { tenant: tenant_id, status, ...Object.fromEntries(filters) });
}

function Heading({ alert }: { alert: Alert }) {
  const mayEdit = useMayEdit(alert.tenant_id);
  return (
    <>
      <div className="page-title">
        <h1 className="cut">{alert.name ?? "Alert"}</h1>
        <StateBadge state={alert.state} />
        <span className="grow" />
        {mayEdit && <Actions alert={alert} />}
      </div>
      <p>
        {alert.description} <span className="muted">{alert.problem}</span>
      </p>
      <dl className="facts">
        {alert.reading && <Fact name="Now">{alert.reading}</Fact>}
        <Fact name="Since">
          <Age time={alert.state_since} />
        </Fact>
        <Fact name="Checked">{alert.checked_at ? <Age time={alert.checked_at} /> : "not yet"}</Fact>
        {alert.query && (
          <Fact name="Runs">
            <a className="link" href={runsOf(alert)}>
              Show the latest
            </a>
          </Fact>
        )}
      </dl>
    </>
  );
}

function Actions({ alert: { id, tenant_id, enabled } }: { alert: Alert }) {
  const update = useChange(() => changeAlerts(tenant_id, "PATCH", [id], { enabled: !enabled }));
  const remove = useChange(async () => {
    await changeAlerts(tenant_id, "DELETE", [id]);
    go(linkTo("alerts"), "replace");
  });
  return (
    <>
      <SendTest tenant={tenant_id} send={() => changeAlerts(tenant_id, "POST", [id, "test"])} />
      <ActionButton disabled={update.isPending} onClick={() => update.start()}>
        {enabled ? "Disable" : "Enable"}
      </ActionButton>
      <ConfirmButton verb="Delete" disabled={remove.isPending} onConfirm={() => remove.start()} />
      <Problem error={update.error ?? remove.error} />
    </>
  );
}
