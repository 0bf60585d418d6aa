import { BellRing } from "lucide-react";
import type { Alert } from "../../api/alerts";
import { useMayEdit } from "../../api/identity";
import { usePolledRead } from "../../api/queries";
import { linkTo, useRoute } from "../../state/router";
import { useScope } from "../../state/scope";
import { Age } from "../../ui/badges";
import { useLikelyTenant } from "../../ui/forms";
import { Answer, Empty } from "../../ui/states";
import { figures, Table } from "../../ui/Table";
import { EditorsOnly } from "../../ui/WayIn";
import { AlertView } from "./AlertView";
import { rereadMs, StateBadge, states } from "./parts";
import { RuleEditor } from "./RuleEditor";

export default function AlertsPage() {
  const { id, draft } = useRoute().params;
  const tenant = useLikelyTenant();
  return (
    <div key={id ?? draft} className="page">
      {id ? (
        <AlertView id={id} />
      ) : draft ? (
        <>
          <h1>New alert</h1>
          <RuleEditor tenant={tenant} />
        </>
      ) : (
        <AlertList likelyTenant={tenant} />
      )}
    </div>
  );
}

function AlertList({ likelyTenant }: { likelyTenant: string }) {
  const { tenant, several } = useScope();
  const mayCreate = useMayEdit(likelyTenant);
  const query = usePolledRead<{ alerts: Alert[] }>({ path: "alerts", params: { tenant } }, rereadMs);
  return (
    <>
      <div className="page-title">
        <h1>Alerts</h1>
        {mayCreate && (
          <a className="button primary" href={linkTo("alerts", { draft: "new" })}>
            New alert
          </a>
        )}
      </div>
      {!mayCreate && <EditorsOnly job="create an alert" tenant={likelyTenant} />}
      <Answer to={query}>
        {({ alerts }) =>
          alerts.length === 0 ? (
            <Empty icon={BellRing} title="No alerts yet">
              An alert tells Slack or your server when runs begin to fail, cost jumps, or a failure is new.
            </Empty>
          ) : (
            <div className="card">
              <Table label="Alerts" columns={["State", "Alert", several && "Tenant", ...figures("Now", "Since")]}>
                {alerts
                  .toSorted((a, b) => states.indexOf(a.state) - states.indexOf(b.state))
                  .map((alert) => (
                    <AlertRow key={alert.id} alert={alert} withTenant={several} />
                  ))}
              </Table>
            </div>
          )
        }
      </Answer>
    </>
  );
}

function AlertRow({ alert, withTenant }: { alert: Alert; withTenant: boolean }) {
  return (
    <tr>
      <td className="narrow">
        <StateBadge state={alert.state} />
      </td>
      <td className="wraps">
        <a href={linkTo("alerts", { id: alert.id })}>{alert.name ?? alert.description}</a>
        <div className="muted">
          {alert.name && alert.description} {alert.problem}
        </div>
      </td>
      {withTenant && <td>{alert.tenant_id}</td>}
      <td className="number">{alert.reading ?? "–"}</td>
      <td className="number muted">
        <Age time={alert.state_since} />
      </td>
    </tr>
  );
}
