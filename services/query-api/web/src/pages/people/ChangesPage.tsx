import { useAdminRead } from "../../api/admin";
import { formatDateTime, parseTime } from "../../model/format";
import { linkWith, useRoute } from "../../state/router";
import { AdminPage } from "../../ui/AdminPage";
import { Table } from "../../ui/Table";

interface Change {
  at: string;
  tenantId: string;
  author: string;
  authorKind: "person" | "owner" | "api_key" | "admin_token";
  action: string;
  subject: string;
  detail: string;
}

export default function ChangesPage() {
  const { tenant, cursor } = useRoute().params;
  const query = useAdminRead<{ changes: Change[]; next_cursor: string | null }>("changes", { tenant, cursor });
  return (
    <AdminPage query={query} noun="settings" title="Changes">
      {({ changes, next_cursor }) => (
        <div className="card">
          {changes.length === 0 ? (
            <p className="nothing">No setting has been changed yet.</p>
          ) : (
            <Table label="Changes" columns={["When", "Who", "Tenant", "Change", "Detail", "Id"]}>
              {changes.map((change, i) => (
                // biome-ignore lint/suspicious/noArrayIndexKey: a row has no id and no state
                <tr key={i}>
                  <td className="muted">{formatDateTime(parseTime(change.at))}</td>
                  <td title={change.author}>
                    {change.authorKind === "api_key" && <span className="tag">key</span>} {change.author}
                  </td>
                  <td>{change.tenantId}</td>
                  <td>{change.action.replace(/[._]/g, " ")}</td>
                  <td className="wraps">{change.detail}</td>
                  <td className="mono muted" title={change.subject}>
                    {change.subject}
                  </td>
                </tr>
              ))}
            </Table>
          )}
          <div className="button-row">
            {cursor && <a href={linkWith({ cursor: "" })}>Newest</a>}
            {next_cursor && <a href={linkWith({ cursor: next_cursor })}>Older changes</a>}
          </div>
        </div>
      )}
    </AdminPage>
  );
}
