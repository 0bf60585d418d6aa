// The real server, and a proxy in front of it.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const binary = process.env.AEP_BIN ?? resolve(import.meta.dirname, "../../../../bin/aep");
export const tokens = { ADMIN_TOKEN: "admin-secret", DASHBOARD_TOKEN: "dash+board/secret=" };

export interface Server {
  url: string;
  stop(): Promise<void>;
}

export interface Dev extends Server {
  /** All that it has printed and logged. */
  output(): string;
  dataDir: string;
}

/** Starts `aep dev`, with no settings from the shell. */
export async function startServer(settings: Record<string, string>): Promise<Dev> {
  const directory = mkdtempSync(join(tmpdir(), "aep-browser-"));
  // Under root, Postgres runs as another user, who must be able to pass.
  chmodSync(directory, 0o711);
  const { PATH, HOME, XDG_CACHE_HOME } = process.env;
  const env = { PATH, HOME, XDG_CACHE_HOME, PORT: "0", OTLP_GRPC_PORT: "0", AEP_DATA_DIR: join(directory, "data"), ...settings };
  const child = spawn(binary, ["dev"], { env });
  let output = "";
  child.stderr.on("data", (data) => (output += data));
  const url = await new Promise<string>((found, failed) => {
    child.stdout.on("data", (data) => {
      output += data;
      const address = /^ +URL +(\S+)\n/m.exec(output)?.[1];
      if (address) found(address);
    });
    child.on("error", failed).on("exit", () => failed(new Error(`aep dev ended:\n${output}`)));
  });
  return {
    url,
    output: () => output,
    dataDir: env.AEP_DATA_DIR,
    async stop() {
      child.kill("SIGTERM");
      await once(child, "exit");
      rmSync(directory, { recursive: true });
    },
  };
}

export interface Gateway extends Server {
  /** Breaks every connection, and refuses new ones while it is down. */
  setDown(down: boolean): void;
}

/** Mounts a server at /obs/. A function gives the address of one that is started later. */
export async function startGateway(target: string | (() => string)): Promise<Gateway> {
  let isDown = false;
  const proxy = createServer((incoming, outgoing) => {
    if (isDown || !incoming.url?.startsWith("/obs/")) return outgoing.writeHead(isDown ? 502 : 404).end();
    const upstream = request(
      typeof target === "string" ? target : target(),
      { method: incoming.method, path: incoming.url.slice("/obs".length), headers: incoming.headers },
      (reply) => {
        reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.headers));
      },
    );
    outgoing.on("close", () => upstream.destroy());
    incoming.pipe(upstream.on("error", () => outgoing.destroy()));
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  return {
    url: `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/obs`,
    setDown(down) {
      isDown = down;
      proxy.closeAllConnections();
    },
    async stop() {
      proxy.close().closeAllConnections();
    },
  };
}

export type TestEvent = Record<string, unknown>;

const epoch = Date.now() - 600_000;

/** Makes an event of the session "ses" and the trace "trc", at a number of milliseconds into the run. */
export function event(id: string, type: string, at: number, fields: TestEvent = {}): TestEvent {
  const session = String(fields.session_id ?? "ses");
  const time = new Date(epoch + at).toISOString();
  return {
    specversion: "0.2.0",
    id,
    type,
    time,
    source: `agent://${session}`,
    session_id: session,
    trace_id: "trc",
    payload: {},
    ...fields,
  };
}

/** Makes events that are each caused by the one before. */
export function chain(length: number, fields: TestEvent = {}): TestEvent[] {
  return Array.from({ length }, (_, i) =>
    event(`${fields.session_id ?? "e"}${i}`, i % 2 ? "tool.result" : "tool.called", i, {
      causation_id: i ? `${fields.session_id ?? "e"}${i - 1}` : null,
      payload: { tool_name: `step-${i}`, arguments: { query: "What is the weather in Lisbon this week?", page: i } },
      ...fields,
    }),
  );
}

type Attributes = Record<string, string | number>;

export function attributesOf(values: Attributes) {
  return Object.entries(values).map(([key, value]) => ({
    key,
    value: typeof value === "string" ? { stringValue: value } : { intValue: value },
  }));
}

export const traceId = (trace: number) => trace.toString(16).padStart(32, "0");

const spanId = (n: number) => (n ? n.toString(16).padStart(16, "0") : "");
/** The id of the event that a span becomes. */
export const spanEvent = (trace: number, id: number) => `${traceId(trace)}-${spanId(id)}`;

/** Makes an OTLP span. A parent of 0 is none, and its times are milliseconds into the run. */
export function span(
  [trace, id, parent]: [number, number, number],
  name: string,
  times: [number, number],
  attributes: Attributes,
  error?: string,
) {
  const [startTimeUnixNano, endTimeUnixNano] = times.map((at) =>
    String(BigInt(epoch) * 1_000_000n + BigInt(Math.round(at * 1e6))),
  );
  const status = error ? { code: 2, message: error } : {};
  return {
    traceId: traceId(trace),
    spanId: spanId(id),
    parentSpanId: spanId(parent),
    name,
    startTimeUnixNano,
    endTimeUnixNano,
    status,
    attributes: attributesOf(attributes),
  };
}

/** A tenant that no other test knows. */
export class Tenant {
  private constructor(
    private readonly server: Server,
    readonly name: string,
    readonly key: string,
    readonly keyId: string,
  ) {}

  static async create(server: Server, name = `tenant-${randomUUID().slice(0, 8)}`): Promise<Tenant> {
    const reply = await call(server, "POST", "admin/keys", tokens.ADMIN_TOKEN, JSON.stringify({ tenantId: name }));
    const { key, id } = await reply.json();
    return new Tenant(server, name, key, id);
  }

  /** Returns once the events are acknowledged. */
  async post(events: (TestEvent | string)[]): Promise<void> {
    for (let i = 0; i < events.length; i += 5000) {
      const lines = events.slice(i, i + 5000).map((e) => (typeof e === "string" ? e : JSON.stringify(e)));
      await (await call(this.server, "POST", "v1/events/batch", this.key, lines.join("\n"))).text();
    }
  }

  /** Returns once they are stored. */
  async send(events: (TestEvent | string)[]): Promise<void> {
    await this.post(events);
    while ((await call(this.server, "GET", "tenants", this.key)).headers.has("X-AEP-Lag-Events"));
  }

  /** Sends spans by OTLP, and returns once they are stored. */
  async sendSpans(spans: object[]): Promise<void> {
    const resource = { attributes: attributesOf({ "service.name": "travel" }) };
    await call(
      this.server,
      "POST",
      "v1/traces",
      this.key,
      JSON.stringify({ resourceSpans: [{ resource, scopeSpans: [{ spans }] }] }),
      "application/json",
    );
    await this.send([]);
  }

  /** Sends OTLP log records, and returns once they are stored. */
  async sendLogs(logRecords: object[]): Promise<void> {
    const body = JSON.stringify({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] });
    await call(this.server, "POST", "v1/logs", this.key, body, "application/json");
    await this.send([]);
  }

  async erase(sessionId: string): Promise<void> {
    await call(this.server, "POST", "admin/erasures", tokens.ADMIN_TOKEN, JSON.stringify({ tenantId: this.name, sessionId }));
  }

  revoke = () => call(this.server, "DELETE", `admin/keys/${this.keyId}`, tokens.ADMIN_TOKEN);

  /** The address of a view, signed in with the tenant's key. */
  link(view = "sessions", base = this.server.url): string {
    return `${base}/dashboard?token=${this.key}#/${view}`;
  }
}

export async function call(
  server: Server,
  method: string,
  path: string,
  token: string,
  body?: string,
  type = "text/plain",
): Promise<Response> {
  const reply = await fetch(`${server.url}/${path}`, {
    method,
    body,
    headers: { Authorization: `Bearer ${token}`, "Content-Type": type },
  });
  if (!reply.ok) throw new Error(`${method} ${path}: ${reply.status} ${await reply.text()}`);
  return reply;
}
