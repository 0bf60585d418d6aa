import { type ComponentProps, type ReactNode, type RefObject, useId, useRef } from "react";
import { isRefusal } from "../api/client";
import { useChange } from "../api/queries";
import { useScope } from "../state/scope";
import { ActionButton } from "./controls";
import { explain } from "./states";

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

/**
 * Says why a form was refused. The server's refusal of a field starts with that field's name in the API.
 * If a control has that `name` or `data-field`, its label takes the name's place.
 */
export function FormProblem({ form, error }: { form: RefObject<HTMLFormElement | null>; error: unknown }) {
  if (!error) return null;
  const [, field, rest = ""] = (isRefusal(error, 400) && /^(\w+) (.*)$/s.exec(error.message)) || [];
  const control = field ? form.current?.querySelector(`[name="${field}"], [data-field="${field}"]`) : undefined;
  const label = (control?.closest("fieldset")?.querySelector("legend") ?? control?.closest("label"))?.firstChild?.textContent;
  return (
    <p className="problem" role="alert">
      {label ? `“${label}” ${rest.replace(/\bnull\b/g, "empty")}` : explain(error)}
    </p>
  );
}

interface CreateProps {
  noun: string;
  verb?: string;
  create: (entries: Entries) => Promise<unknown>;
  /** The fields before the button. The first is required, and names the new thing. */
  children: ReactNode;
  /** What stands on a line of its own after it. */
  below?: ReactNode;
}

export function CreateForm({ noun, verb = "Create", create, children, below }: CreateProps) {
  const form = useRef<HTMLFormElement>(null);
  const creation = useChange(async (entries: Entries) => {
    await create(entries);
    // So the form cannot be sent again as it is. The other choices stay, and the next one gets no freer defaults.
    const name = form.current?.querySelector("input");
    if (name) name.value = "";
  });
  return (
    <section className="card" aria-label={`New ${noun}`}>
      <h2>New {noun}</h2>
      <Form className="inline-form" ref={form} onSend={creation.start}>
        {children}
        <ActionButton type="submit" kind="primary" disabled={creation.isPending}>
          {verb} {noun}
        </ActionButton>
        {below}
      </Form>
      <FormProblem form={form} error={creation.error} />
    </section>
  );
}

/** The tenant that a new thing is most likely for. */
export function useLikelyTenant(): string {
  const { tenant, keyTenant } = useScope();
  return keyTenant ?? tenant ?? "default";
}

/** Takes any name, and offers the known ones. */
export function TenantField({
  label = "For tenant",
  known,
  ...input
}: { label?: string; known: string[] } & ComponentProps<"input">) {
  const list = useId();
  return (
    <>
      <label className="field">
        {label}
        <input name="tenant" data-field="tenantId" required autoComplete="off" list={list} {...input} />
      </label>
      <datalist id={list}>
        {known.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}
