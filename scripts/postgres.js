// Runs a PostgreSQL server of its own for a test or a benchmark.

import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { freePort } from "./free-port.js";

/** PostgreSQL refuses to run as root. */
function unprivilegedUser() {
  if (process.getuid?.() !== 0) return undefined;
  const [uid, gid] = ["-u", "-g"].map((flag) =>
    Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" })),
  );
  return { uid, gid };
}

/**
 * @param {string | undefined} program The path of `postgres`.
 * @param {string[]} settings Such as `fsync=off`.
 */
export async function startPostgres(program, settings = []) {
  if (program === undefined) throw new Error("PostgreSQL's server is not installed. Run `npm run setup`.");
  const [port, user] = [await freePort(), unprivilegedUser()];
  const folder = mkdtempSync(join(tmpdir(), "tidewire-postgres-"));
  if (user !== undefined) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder };
  const setUp = [
    "-D",
    folder,
    "-U",
    "postgres",
    "--auth=trust",
    "--encoding=UTF8",
    "--locale=C",
    "--no-sync",
  ];
  await promisify(execFile)(join(dirname(program), "initdb"), setUp, options);

  const launch = async () => {
    const all = ["listen_addresses=127.0.0.1", "unix_socket_directories=", `port=${port}`, ...settings];
    const args = ["-D", folder, ...all.flatMap((setting) => ["-c", setting])];
    const started = spawn(program, args, { ...options, stdio: ["ignore", "ignore", "pipe"] });
    let log = "";
    await new Promise((resolve, reject) => {
      started.stderr.setEncoding("utf8").on("data", (/** @type {string} */ text) => {
        log = (log + text).slice(-4000);
        if (log.includes("ready to accept connections")) resolve(undefined);
      });
      started.on("exit", () => reject(new Error(`PostgreSQL did not start:\n${log}`)));
    });
    return started;
  };

  let child = await launch();

  /** SIGQUIT ends every connection at once, and the next start recovers from the log as after a crash. */
  async function crash() {
    if (child.kill("SIGQUIT")) await once(child, "exit");
  }

  return {
    port,
    urlOf: (database = "postgres") => `postgres://postgres@127.0.0.1:${port}/${database}`,
    crash,
    async restart() {
      await crash();
      child = await launch();
    },
    async stop() {
      await crash();
      rmSync(folder, { recursive: true, force: true });
    },
    /** Of the server and all its processes, present and past. This works on Linux only. */
    cpuSeconds() {
      const children =
        readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8").match(/\d+/g) ?? [];
      const ticks = [child.pid, ...children].flatMap((pid) =>
        readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11, 15),
      );
      return ticks.reduce((sum, text) => sum + Number(text), 0) / 100;
    },
  };
}
