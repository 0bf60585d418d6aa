import { useScope } from "../../state/scope";
import { DownloadButton } from "../../ui/DownloadButton";

const formats = { jsonl: "JSONL", csv: "CSV", parquet: "Parquet" };

export function Archive() {
  const { tenant, shared } = useScope();
  return (
    <section className="card" aria-label="Archive">
      <h2>Archive</h2>
      <p className="muted">
        {shared ? "Choose a tenant in the top bar to download all of its events." : "All of the tenant’s events in one file."} For
        more than the browser can hold, use <code>aep export bulk</code>.
      </p>
      {!shared && (
        <div className="inline-form">
          {Object.entries(formats).map(([format, title]) => (
            <DownloadButton key={format} address={{ path: "export", params: { format, tenant } }}>
              {title}
            </DownloadButton>
          ))}
        </div>
      )}
    </section>
  );
}
