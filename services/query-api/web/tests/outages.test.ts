import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, indicator, rowsOf, test } from "./fixtures";
import { type Dev, event, startServer, Tenant, tokens } from "./server";

/** A message of Postgres's protocol: a type, a length and a body. */
function message(type: string, body: string): Buffer {
  const length = Buffer.alloc(4);
  length.writeInt32BE(4 + body.length);
  return Buffer.concat([Buffer.from(type), length, Buffer.from(body)]);
}

/** Keeps the server from storing events, by a lock in its Postgres, until the returned function is called. */
async function holdStore(server: Dev): Promise<() => void> {
  const [, , , port, directory = ""] = readFileSync(join(server.dataDir, "postgres/data/postmaster.pid"), "utf8").split("\n");
  const socket = connect(join(directory, `.s.PGSQL.${port}`));
  let replies = "";
  socket.on("data", (data) => (replies += data));
  socket.write(message("", "\0\x03\0\0user\0aep\0\0"));
  socket.write(message("Q", "BEGIN; LOCK TABLE positions IN EXCLUSIVE MODE\0"));
  await expect.poll(() => replies).toContain("LOCK TABLE");
  return () => socket.destroy();
}

test("a server that stores nothing is shown as behind, until it has caught up", async ({ page }) => {
  const server = await startServer(tokens);
  try {
    const tenant = await Tenant.create(server);
    await tenant.send([event("first", "task.created", 0)]);
    await page.goto(tenant.link("sessions?id=ses"));
    await expect(indicator(page)).toHaveText("Live");

    const release = await holdStore(server);
    try {
      await tenant.post([event("waits", "task.completed", 1)]);
      await expect(indicator(page)).toHaveText(/^\d.* behind$/);
      await expect(indicator(page)).toHaveAttribute("title", /waiting to be stored/);
      await expect(rowsOf(page, "Events")).toHaveCount(1);
    } finally {
      release();
    }
    await expect(rowsOf(page, "Events")).toHaveCount(2);
    await expect(indicator(page)).toHaveText("Live");
  } finally {
    await server.stop();
  }
});

test("a server without its Redis is shown as interrupted, and its events can still be read", async ({ page }) => {
  const deadRedis = createServer((socket) => socket.destroy()).listen(0, "127.0.0.1");
  await once(deadRedis, "listening");
  const server = await startServer({ ...tokens, REDIS_URL: `redis://127.0.0.1:${(deadRedis.address() as AddressInfo).port}` });
  try {
    const tenant = await Tenant.create(server);
    await tenant.post([event("first", "task.created", 0)]);
    // Without Redis no read waits for the event, and no frame announces it.
    await expect(async () => {
      await page.goto("about:blank");
      await page.goto(tenant.link("sessions?id=ses"));
      await expect(rowsOf(page, "Events")).toHaveCount(1, { timeout: 3000 });
    }).toPass();
    await expect(indicator(page)).toHaveText("Interrupted");
    await expect(indicator(page)).toHaveAttribute("title", /lost its live feed/);
  } finally {
    await server.stop();
    deadRedis.close();
  }
});
