import type { ComponentProps, ReactNode } from "react";
import { useScope } from "../app/scope";
import { CopyButton } from "./controls";
import { Problem } from "./states";

/** What a form held when it was sent. */
export interface Entries {
  /** One field, without the spaces around it. */
  text(name: string): string;
  /** Every field of a name, as typed. */
  all(name: string): string[];
}

/** Unlike a form with an action, it keeps what was typed, so that a refusal can be corrected. */
export function Form({ onSend, ...form }: { onSend: (entries: Entries) => void } & ComponentProps<"form">) {
  return (
    <form
      {...form}
      onSubmit={(e) => {
        e.preventDefault();
        const data = new FormData(e.currentTarget);
        onSend({ text: (name) => String(data.get(name)).trim(), all: (name) => data.getAll(name).map(String) });
      }}
    />
  );
}

interface CreateProps {
  noun: string;
  creation: { isPending: boolean; error: unknown };
  onSend: (entries: Entries) => void;
  /** The fields before the button. */
  children: ReactNode;
  /** The fields on a line of their own after it. */
  below?: ReactNode;
  /** What the server shows only once, and its name. */
  secret?: [noun: string, value: string | undefined];
}

export function CreateForm({ noun, creation, onSend, children, below, secret }: CreateProps) {
  return (
    <section className="card" aria-label={`New ${noun}`}>
      <h2>New {noun}</h2>
      <Form className="inline-form" onSend={onSend}>
        {children}
        <button type="submit" className="button primary" disabled={creation.isPending}>
          Create {noun}
        </button>
        {below}
      </Form>
      <Problem error={creation.error} />
      {secret?.[1] && (
        <div className="banner" data-tone="success" role="status">
          <span>Keep this {secret[0]} now. It cannot be shown again.</span>
          <code className="grow secret">{secret[1]}</code>
          <CopyButton text={secret[1]} label={`Copy the ${secret[0]}`} />
        </div>
      )}
    </section>
  );
}

export function TenantField() {
  return (
    <label className="field">
      For tenant
      <input name="tenant" required defaultValue={useScope().tenant ?? "default"} />
    </label>
  );
}
