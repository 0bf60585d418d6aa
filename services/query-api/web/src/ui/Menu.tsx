import { type ReactNode, useEffect, useRef, useState } from "react";
import { route } from "../state/router";

/** The state of a panel that closes on Escape, on a click or focus outside `holder`, and when the address changes. */
export function usePanel() {
  const [open, setOpen] = useState(false);
  const holder = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!open) return;
    const mounted = new AbortController();
    const close = () => setOpen(false);
    const closeOutside = ({ target }: Event) => holder.current?.contains(target as Node) || close();
    const closeOnEscape = ({ key }: KeyboardEvent) => {
      if (key !== "Escape") return;
      holder.current?.querySelector<HTMLElement>("[aria-expanded]")?.focus();
      close();
    };
    document.addEventListener("pointerdown", closeOutside, mounted);
    document.addEventListener("focusin", closeOutside, mounted);
    document.addEventListener("keydown", closeOnEscape, mounted);
    mounted.signal.addEventListener("abort", route.subscribe(close));
    return () => mounted.abort();
  }, [open]);
  return { open, setOpen, holder };
}

interface Props {
  label: ReactNode;
  /** The button's class, and the side of it that the panel lines up with. */
  className?: string;
  align?: "start" | "end";
  current?: boolean;
  children: ReactNode;
}

/** A button that opens a panel below it. */
export function Menu({ label, className = "button", align = "start", current, children }: Props) {
  const { open, setOpen, holder } = usePanel();
  return (
    <div className="menu" ref={holder}>
      <button type="button" className={className} aria-expanded={open} data-current={current} onClick={() => setOpen(!open)}>
        {label}
      </button>
      {open && (
        // biome-ignore lint/a11y: a link to the address in view changes nothing, and Enter on a link is a click too
        <div className="panel" data-align={align} onClick={(e) => (e.target as Element).closest("a") && setOpen(false)}>
          {children}
        </div>
      )}
    </div>
  );
}
