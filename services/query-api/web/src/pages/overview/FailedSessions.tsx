import { anyEvent, quietChangeMs, useLiveRead } from "../../api/queries";
import { agentName } from "../../model/format";
import type { Session } from "../../model/types";
import { linkTo, sessionLink } from "../../state/router";
import { useScope } from "../../state/scope";
import { Age } from "../../ui/badges";
import { Pending } from "../../ui/states";

export function FailedSessions() {
  const query = useLiveRead<{ sessions: Session[] }>(
    { path: "sessions", params: { tenant: useScope().tenant, status: "failed", limit: "8" } },
    anyEvent,
    5000,
    () => quietChangeMs,
  );
  const sessions = query.data?.sessions;
  return (
    <section className="card" aria-label="Failed sessions">
      <header>
        <h2>Failed sessions</h2>
        <a href={linkTo("sessions", { status: "failed" })}>See all</a>
      </header>
      {!sessions && <Pending error={query.error} retry={query.refetch} />}
      {sessions?.length === 0 && <p className="nothing">No session has failed.</p>}
      <ul className="short-list">
        {sessions?.map(({ tenant_id, session_id, source, updated_at }) => (
          <li key={`${tenant_id}\0${session_id}`}>
            <a href={sessionLink(tenant_id, session_id)}>
              <span className="dot" data-tone="failure" />
              <span className="cut grow">
                <strong>{agentName(source)}</strong> <code className="muted">{session_id}</code>
              </span>
              <span className="number muted">
                <Age time={updated_at} />
              </span>
            </a>
          </li>
        ))}
      </ul>
    </section>
  );
}
