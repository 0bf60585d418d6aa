// What a view shows while it has nothing else to.
import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, type LucideIcon, SearchX } from "lucide-react";
import { Component, type ReactNode } from "react";
import { ApiError } from "../api/client";
import { linkWith } from "../state/router";

export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <Icon className="empty-icon" />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

export function Loading() {
  return (
    <div className="loading" role="progressbar" aria-label="Loading">
      {[72, 48, 64, 36, 56].map((width) => (
        <span key={width} style={{ width: `${width}%` }} />
      ))}
    </div>
  );
}

export function explain(error: unknown): string {
  if (error instanceof ApiError) return [error.message, error.body.hint].filter(Boolean).join(". ");
  return "The server cannot be reached.";
}

function Failure({ error, retry }: { error: unknown; retry: () => void }) {
  if (error instanceof ApiError && error.status === 404) {
    return (
      <Empty icon={SearchX} title={error.message}>
        <p>It has been removed, or does not exist yet. A run or a session appears here as soon as one of its events is stored.</p>
      </Empty>
    );
  }
  if (error instanceof ApiError && error.body.tenants) {
    return (
      <Empty icon={CircleAlert} title="Several tenants have this id">
        {error.body.tenants.map((owner) => (
          <a key={owner} href={linkWith({ owner })}>
            {owner}
          </a>
        ))}
      </Empty>
    );
  }
  return (
    <Empty icon={CircleAlert} title="This could not be loaded">
      <p role="alert">{explain(error)}</p>
      <button type="button" className="button" onClick={() => retry()}>
        Try again
      </button>
    </Empty>
  );
}

/** Stands for what has not been read: it is loading, unless there is an error. */
export function Pending({ error, retry }: { error: unknown; retry: () => void }) {
  return error ? <Failure error={error} retry={retry} /> : <Loading />;
}

/** Says why a change was not made. */
export function Problem({ error }: { error: unknown }) {
  if (!error) return null;
  return (
    <p className="problem" role="alert">
      {explain(error)}
    </p>
  );
}

/** Shows what a query has read, or else that it is loading or has failed. */
export function Answer<T>({ to: query, children }: { to: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  if (query.data === undefined) return <Pending error={query.error} retry={query.refetch} />;
  return (
    <>
      {children(query.data)}
      <Outdated error={query.error} retry={query.refetch} />
    </>
  );
}

/** Says that a report lacks events that are stored. */
export function Behind() {
  return (
    <p className="muted" role="status">
      The latest events are not in these figures yet.
    </p>
  );
}

/** Says that what is on show could not be brought up to date. */
export function Outdated({ error, retry }: { error: unknown; retry: () => void }) {
  if (!error) return null;
  return (
    <div className="banner" data-tone="policy" role="alert">
      <CircleAlert />
      <span className="grow">This may be out of date. {explain(error)}</span>
      <button type="button" className="button" onClick={() => retry()}>
        Try again
      </button>
    </div>
  );
}

/** Keeps the navigation alive if a page breaks, as when its code went away with an upgrade of the server. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error) => ({ error });

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <Empty icon={CircleAlert} title="This page failed">
        <p role="alert">{this.state.error.message}</p>
        <button type="button" className="button" onClick={() => location.reload()}>
          Reload
        </button>
      </Empty>
    );
  }
}
