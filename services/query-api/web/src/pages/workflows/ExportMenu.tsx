import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { useChoice } from "../../state/filters";
import { useScope } from "../../state/scope";
import { DownloadButton } from "../../ui/DownloadButton";
import { Menu } from "../../ui/Menu";

const formats = { jsonl: "JSONL", csv: "CSV", parquet: "Parquet" };

/** Saves what the filters choose. The children are further ways to. */
export function ExportMenu({ children }: { children?: ReactNode }) {
  const { params } = useChoice();
  const { tenant, shared, several, tenants } = useScope();
  // An archive is of one tenant.
  const chosen = { ...params, tenant: shared ? tenants[0] : tenant };
  const label = (
    <>
      <Download /> <span className="export-title">Export</span>
    </>
  );
  return (
    <Menu label={label} align="end">
      <div className="export-menu">
        <h2>The events of these runs</h2>
        {several ? (
          <p>Choose a tenant in the top bar first.</p>
        ) : (
          <div className="inline-form">
            {Object.entries(formats).map(([format, title]) => (
              <DownloadButton key={format} address={{ path: "export", params: { ...chosen, format } }}>
                {title}
              </DownloadButton>
            ))}
          </div>
        )}
        <p className="muted">
          For more than a browser can hold, use <code>aep export bulk</code>.
        </p>
        {children}
      </div>
    </Menu>
  );
}
