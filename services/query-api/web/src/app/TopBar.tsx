import { Moon, Sun } from "lucide-react";
import type { ReactNode } from "react";
import { type Connection, connection, lag, noticeableLagSeconds } from "../api/stream";
import logo from "../logo.svg";
import { useCell } from "../model/cell";
import { formatDuration } from "../model/format";
import type { Tone } from "../model/tone";
import { linkTo } from "../state/router";
import { chooseTheme, theme } from "../state/theme";
import { IconButton } from "../ui/controls";
import { Account } from "./Account";
import { Navigation } from "./Navigation";

export function TopBar({ children }: { children?: ReactNode }) {
  const other = useCell(theme) === "dark" ? "light" : "dark";
  return (
    <header className="top-bar">
      <a className="brand" href={linkTo("")}>
        <img src={logo} alt="" width={22} height={22} />
        <span>AEP Pipeline</span>
      </a>
      <Navigation />
      <div className="top-bar-tools">
        {children}
        <IconButton icon={other === "dark" ? Moon : Sun} label={`Use the ${other} theme`} onClick={() => chooseTheme(other)} />
        <Account />
      </div>
    </header>
  );
}

const signs: Record<Connection, [label: string, tone: Tone, meaning: string]> = {
  connecting: ["Connecting", "neutral", "Opening the live stream."],
  live: ["Live", "success", "Events appear as they are stored."],
  interrupted: ["Interrupted", "policy", "The server has lost its live feed. The view catches up when it is back."],
  reconnecting: ["Reconnecting", "failure", "The live stream is down. The view catches up when it is back."],
};

export function LiveIndicator() {
  const state = useCell(connection);
  const seconds = useCell(lag)?.seconds ?? 0;
  const behind = state === "live" && seconds >= noticeableLagSeconds;
  const [label, tone, meaning] = behind
    ? [`${formatDuration(Math.round(seconds) * 1000)} behind`, "policy", "Accepted events are waiting to be stored."]
    : signs[state];
  return (
    <span className="live" role="status" aria-label="Live stream" data-tone={tone} title={meaning}>
      <span className="dot" data-pulse={tone === "success"} />
      {label}
    </span>
  );
}
