import type { ReactNode } from "react";
import type { Cell } from "../model/cell";
import { Form } from "./forms";

interface Props {
  title: string;
  label: string;
  token: Cell<string>;
  problem?: string;
  children: ReactNode;
}

export function TokenForm({ title, label, token, problem, children }: Props) {
  return (
    <Form className="card token-form" onSend={({ text }) => token.set(text("token"))}>
      <h1>{title}</h1>
      {children}
      <label className="field">
        {label}
        {/* biome-ignore lint/a11y/noAutofocus: it is the only thing on the page */}
        <input name="token" type="password" required autoFocus autoComplete="current-password" />
      </label>
      {problem && (
        <p className="problem" role="alert">
          {problem}{" "}
          <button type="button" className="link" onClick={() => token.set("")}>
            Forget it
          </button>
        </p>
      )}
      <button type="submit" className="button primary">
        Continue
      </button>
      <small>It is kept in this tab until you close it.</small>
    </Form>
  );
}
