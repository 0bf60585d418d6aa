import { Search } from "lucide-react";
import { type KeyboardEvent, useEffect, useId, useState } from "react";
import { type Finding, useLookup } from "../api/lookup";
import { filterTitles } from "../model/filters";
import { agentName, unquoted } from "../model/format";
import { choiceIn, withFilter } from "../state/filters";
import { conversationLink, go, linkTo, linkWith, useRoute } from "../state/router";
import { useScope } from "../state/scope";
import { typingPauseMs } from "./controls";
import { usePanel } from "./Menu";
import { Problem } from "./states";

export interface Offer {
  title: string;
  value: string;
  href: string;
}

function offersOf(finding: Finding): Offer[] {
  if (finding.kind === "filter") {
    const { name, value, owner } = finding;
    const title = `Filter by ${filterTitles[name].toLowerCase()}`;
    const filter = { title, value: agentName(value), href: linkWith({ q: "", ...withFilter(name, value) }) };
    return name === "conversation_id"
      ? [{ title: "Open the conversation", value, href: conversationLink(owner, value) }, filter]
      : [filter];
  }
  const href =
    finding.kind === "event"
      ? linkTo("workflows", { owner: finding.owner, id: finding.trace, event: finding.id })
      : linkTo(`${finding.kind}s`, { owner: finding.owner, id: finding.id });
  return [{ title: `Open the ${finding.kind}`, value: finding.id, href }];
}

/** What can be done with a text that is an id or a name. The offers are undefined until that is known. */
export function useOffers(text: string): { offers?: Offer[]; error: unknown } {
  const { page } = useRoute();
  const { data, error } = useLookup(text, useScope(), page === "sessions" || page === "search" ? "sessions" : "workflows");
  return { offers: data?.flatMap(offersOf), error };
}

/** Takes any id or name, and offers to open it or to filter by it. */
export function FindBox() {
  const route = useRoute();
  const list = useId();
  const { open, setOpen, holder } = usePanel();
  const [draft, setDraft] = useState("");
  const [asked, setAsked] = useState("");
  const [active, setActive] = useState(0);
  /** Set from Enter until the offers have come. */
  const [entered, setEntered] = useState(false);
  const text = unquoted(draft);
  useEffect(() => {
    const timer = setTimeout(() => setAsked(text), entered ? 0 : typingPauseMs);
    return () => clearTimeout(timer);
  }, [text, entered]);

  const found = useOffers(asked);
  const known = asked === text ? found.offers : undefined;
  const search = { title: "Search events for", value: text, href: linkTo("search", { ...choiceIn(route), q: draft }) };
  const offers = [...(known ?? []), search];
  const chosen = entered && known && offers[active]?.href;
  useEffect(() => {
    if (!chosen) return;
    setEntered(false);
    setDraft("");
    go(chosen);
  }, [chosen]);

  const onKeyDown = (e: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: offers.length - 1 }[e.key];
    if (!text || e.nativeEvent.isComposing || !(step || e.key === "Enter")) return;
    e.preventDefault();
    setOpen(true);
    if (step) setActive((active + step) % offers.length);
    else setEntered(true);
  };
  const shown = open && text !== "";
  return (
    <div className="menu find-box" ref={holder}>
      <label className="search">
        <Search />
        <input
          role="combobox"
          aria-label="Find"
          aria-expanded={shown}
          aria-controls={shown ? list : undefined}
          aria-activedescendant={shown ? `${list}-${active}` : undefined}
          placeholder="An id, user, agent, tool or text"
          autoComplete="off"
          spellCheck={false}
          maxLength={200}
          value={draft}
          onKeyDown={onKeyDown}
          onFocus={() => setOpen(true)}
          onChange={(e) => {
            setDraft(e.target.value);
            setActive(0);
            setEntered(false);
            setOpen(true);
          }}
        />
      </label>
      {shown && (
        <div className="panel">
          <div className="menu-links" id={list} role="listbox" aria-label="Found" aria-busy={!known}>
            {offers.map(({ title, value, href }, i) => (
              <a
                key={href}
                id={`${list}-${i}`}
                href={href}
                role="option"
                aria-selected={i === active}
                tabIndex={-1}
                onClick={() => setDraft("")}
              >
                <span className="muted">{title}</span> <strong className="cut">{value}</strong>
              </a>
            ))}
          </div>
          <Problem error={found.error} />
        </div>
      )}
    </div>
  );
}
