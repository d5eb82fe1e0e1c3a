import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createClient } from "@redis/client";
import { freePort } from "../../../../scripts/free-port.js";
import { programs } from "../../../../test/support/programs.js";

/** A redis-server of the test's own, which saves only when it is told to. */
export async function startRedis(...flags: string[]) {
  const port = await freePort();
  const dir = mkdtempSync(join(tmpdir(), "tidewire-redis-"));
  const url = `redis://127.0.0.1:${port}`;
  async function launch() {
    const args = ["--port", String(port), "--bind", "127.0.0.1", "--save", "", "--dir", dir, ...flags];
    const child = spawn(programs.redis!, args, { stdio: ["ignore", "pipe", "inherit"] });
    await new Promise((resolve, reject) => {
      child.stdout.on("data", (text) => String(text).includes("Ready to accept") && resolve(undefined));
      child.on("exit", () => reject(new Error("redis-server did not start")));
    });
    return child;
  }
  const redis = {
    url,
    port,
    child: await launch(),
    async send(...command: string[]) {
      const client = await createClient({ url }).connect();
      return client.sendCommand<string[]>(command).finally(() => client.destroy());
    },
    async kill() {
      if (redis.child.kill("SIGKILL")) await once(redis.child, "exit");
    },
    async restart() {
      await redis.kill();
      redis.child = await launch();
    },
    async stop() {
      await redis.kill();
      rmSync(dir, { recursive: true, force: true });
    },
  };
  return redis;
}
