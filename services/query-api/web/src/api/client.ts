import type { WaysIn } from "../model/access";
import { readToken } from "./credentials";

export type Params = Record<string, string | undefined>;
/** Parameters of which some may repeat. */
export type Query = Record<string, string | string[] | undefined>;

/** A route and its parameters. The path has no leading slash, so that it follows a proxy's prefix. */
export interface Address {
  path: string;
  params?: Query;
  /** Set for a route that reads by POST. */
  body?: object;
}

/** Names one session, workflow or event. Without a tenant, the server looks in all that are in view. */
export interface Ref {
  id: string;
  tenant?: string;
}

/** The id goes in the query, because browsers and proxies rewrite paths that hold ".." or %2F. */
export function item(collection: string, { id, tenant }: Ref, part?: string, params?: Query): Address {
  return { path: part ? `${collection}/-/${part}` : `${collection}/-`, params: { ...params, id, tenant } };
}

export function queryString(params: Query = {}): string {
  const given = Object.entries(params).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => (value ? [[name, value]] : [])),
  );
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly body: {
      error?: string;
      message?: string;
      hint?: string;
      tenants?: string[];
      reason?: string;
      dashboard_token_set?: boolean;
      ways_in?: WaysIn;
    },
  ) {
    super(body.message ?? body.error ?? `The server answered ${status}.`);
  }
}

/** Reports whether the server turned a request down, so that sending it again is no use. */
export function isRefusal(error: unknown, status?: number): error is ApiError {
  return error instanceof ApiError && (status ? error.status === status : error.status < 500);
}

export type Init = RequestInit & { headers?: Record<string, string> };

export async function request({ path, params }: Address, token: string, init?: Init): Promise<Response> {
  // fetch would throw, as if the network were down.
  if (/[^ -~]/.test(token)) throw new ApiError(401, { error: "A token has only ASCII characters." });
  const headers = { ...init?.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(path + queryString(params), { ...init, headers });
  if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => ({})));
  return response;
}

/** Parameters for a read of rollups. The stream does not say when those catch up, so the server must do that first. */
export const caughtUp: Params = { consistency: undefined };

/** Reads without waiting for ingest: whatever is still on its way comes by the stream. */
export function read({ path, params, body }: Address, signal?: AbortSignal): Promise<Response> {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return request({ path, params: { consistency: "eventual", ...params } }, readToken.get(), { ...post, signal });
}

export async function readJson<T>(address: Address, signal?: AbortSignal): Promise<T> {
  return (await read(address, signal)).json();
}

/** Calls take with each piece of a reply's text as it arrives. */
export async function eachChunk(response: Response, take: (text: string) => void): Promise<void> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let chunk = await reader?.read(); chunk?.value !== undefined; chunk = await reader?.read()) take(chunk.value);
}

/** Saves a reply. Without a file name it takes the server's, which must be ASCII. */
export async function download(address: Address, fileName?: string): Promise<void> {
  const response = await read(address);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = fileName ?? /filename="?([^";]+)/.exec(response.headers.get("Content-Disposition") ?? "")?.[1] ?? "";
  link.click();
  URL.revokeObjectURL(link.href);
}
