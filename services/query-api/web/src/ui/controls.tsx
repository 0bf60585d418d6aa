import { ArrowLeft, Check, Copy, type LucideIcon, Search } from "lucide-react";
import { type ComponentProps, type MouseEvent, type ReactNode, useEffect, useEffectEvent, useState } from "react";
import { go, linkWith, useRoute } from "../state/router";

export function IconButton({ icon: Icon, label, ...rest }: { icon: LucideIcon; label: string } & ComponentProps<"button">) {
  return (
    <button type="button" className="icon-button" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}

export function BackLink({ href, label }: { href: string; label: string }) {
  return (
    <a className="icon-button" href={href} aria-label={label} title={label}>
      <ArrowLeft />
    </a>
  );
}

/** Leaves out the second click of a double click, which can come after the first has done its work. */
export const onFirstClick = (act?: () => void) => (e: MouseEvent) => (e.detail > 1 ? e.preventDefault() : act?.());

type ActionProps = { kind?: "primary" | "danger"; onClick?: () => void } & Omit<ComponentProps<"button">, "onClick">;

/** A button for what must not happen twice. */
export function ActionButton({ kind, onClick, ...rest }: ActionProps) {
  return <button type="button" className={kind ? `button ${kind}` : "button"} onClick={onFirstClick(onClick)} {...rest} />;
}

/** The ref of a panel that opens below a table, which may be long. */
export function reveal(panel: HTMLElement | null): void {
  panel?.scrollIntoView({ block: "nearest" });
}

export function CopyButton({ text, label }: { text: string; label: string }) {
  const [copied, setCopied] = useState(false);
  // Browsers offer the clipboard only over HTTPS and on localhost.
  if (!isSecureContext) return null;
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(true));
  return <IconButton icon={copied ? Check : Copy} label={label} onClick={copy} onBlur={() => setCopied(false)} />;
}

/** A choice that is kept in the address, under `name`. */
export function SelectFilter(props: { name: string; label: string; any: string; options: readonly string[] }) {
  const value = useRoute().params[props.name] ?? "";
  return (
    <select aria-label={props.label} value={value} onChange={(e) => go(linkWith({ [props.name]: e.target.value }))}>
      <option value="">{props.any}</option>
      {props.options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}

export const typingPauseMs = 250;

interface TextFilterProps {
  name: string;
  label: string;
  placeholder: string;
  /** Called for Enter on text that is in the address already. */
  onAgain?: () => void;
}

/** Text that goes into the address, under `name`, at Enter or when typing pauses. */
export function TextFilter({ name, label, placeholder, onAgain }: TextFilterProps) {
  const value = useRoute().params[name] ?? "";
  const [draft, setDraft] = useState<string>();
  const apply = () => {
    go(linkWith({ [name]: draft }), value ? "replace" : "push");
    setDraft(undefined);
  };
  const applyAfterPause = useEffectEvent(apply);
  useEffect(() => {
    if (draft === undefined) return;
    const timer = setTimeout(applyAfterPause, typingPauseMs);
    return () => clearTimeout(timer);
  }, [draft]);
  return (
    <label className="search">
      <Search />
      <input
        type="search"
        aria-label={label}
        placeholder={placeholder}
        maxLength={200}
        value={draft ?? value}
        onChange={(e) => setDraft(e.target.value)}
        onKeyDown={(e) => e.key === "Enter" && (draft === undefined ? onAgain?.() : apply())}
      />
    </label>
  );
}

export interface Tab {
  name: string;
  title: string;
  icon?: LucideIcon;
}

/** Returns the tab that the address names under `name`, or else the first. */
export function useTab<T extends readonly [Tab, ...Tab[]]>(name: string, tabs: T): T[number] {
  const chosen = useRoute().params[name];
  return tabs.find((tab) => tab.name === chosen) ?? tabs[0];
}

export function Tabs(props: { name: string; label: string; tabs: readonly [Tab, ...Tab[]]; className?: string }) {
  const chosen = useTab(props.name, props.tabs);
  return (
    <nav className={props.className ?? "tabs"} aria-label={props.label}>
      {props.tabs.map(({ name, title, icon: Icon }) => (
        <a key={name} href={linkWith({ [props.name]: name })} aria-current={name === chosen.name ? "true" : undefined}>
          {Icon && <Icon />}
          {title}
        </a>
      ))}
    </nav>
  );
}

interface ConfirmProps {
  verb: string;
  disabled: boolean;
  onAsk?: () => void;
  onConfirm: () => void;
  /** What else would follow, shown while it asks. */
  children?: ReactNode;
}

/** Asks once more before something that cannot be undone. */
export function ConfirmButton({ verb, disabled, onAsk, onConfirm, children }: ConfirmProps) {
  const [asking, setAsking] = useState(false);
  const toggle = () => {
    if (!asking) onAsk?.();
    setAsking(!asking);
  };
  return (
    <>
      <ActionButton onClick={toggle}>{asking ? "Keep it" : verb}</ActionButton>{" "}
      {asking && (
        <>
          <ActionButton kind="danger" disabled={disabled} onClick={onConfirm}>
            {verb} for good
          </ActionButton>
          {children}
        </>
      )}
    </>
  );
}
