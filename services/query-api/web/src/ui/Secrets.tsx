// What the server shows only once. It is kept outside the pages, which are rebuilt with each tenant and credential.
import { Cell, useCell } from "../model/cell";
import { ActionButton, CopyButton } from "./controls";

interface Secret {
  /** What it is, as in "Keep this key". */
  noun: string;
  /** Tells it from others of its kind. */
  of: string;
  value: string;
}

const secrets = new Cell<Secret[]>([]);

export const showSecret = (secret: Secret) => secrets.set([...secrets.get(), secret]);

// They are stored nowhere, so the browser asks before a reload loses them.
addEventListener("beforeunload", (e) => {
  if (secrets.get().length > 0) e.preventDefault();
});

export function Secrets() {
  const shown = useCell(secrets);
  if (shown.length === 0) return null;
  return (
    <section className="secrets" aria-label="New secrets">
      {shown.map((secret) => (
        <div key={secret.value} className="banner" data-tone="success" role="status">
          <span>
            Keep this {secret.noun} for <strong>{secret.of}</strong> now. It cannot be shown again.
          </span>
          <code className="grow secret">{secret.value}</code>
          <CopyButton text={secret.value} label={`Copy the ${secret.noun}`} />
          <ActionButton onClick={() => secrets.set(shown.filter((other) => other !== secret))}>Dismiss</ActionButton>
        </div>
      ))}
    </section>
  );
}
