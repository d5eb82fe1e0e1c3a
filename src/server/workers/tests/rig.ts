import { readFileSync } from "node:fs";
import tls from "node:tls";
import { expect, onTestFinished, vi } from "vitest";
import { connect } from "../../../client/node.js";
import { createGame } from "../../../game/game.js";
import { certificate } from "../../../../test/support/certificate.js";
import { type Files, serveGame, tempFolder, toBytes } from "../../../../test/support/games.js";
import { PROTO } from "../../../../test/support/stage.js";

export const LONG = { timeout: 30_000, interval: 20 };

/** A request's text names one of `Commands`, and its reply has the worker's process id. */
export const SERVER = `Commands = {}
  function Commands.version() return "one" end
  function Commands.account(uid) return DS:GetPlayer(uid).Account.note end
  local Counts = DS.Store:Collection("counts", { Type = "Note", Default = {} })
  function Commands.count()
    local _, n = Counts:Update("all", function(count) count.n = count.n + 1 return 0, count.n end)
    return tostring(n)
  end
  DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, uid, ask, reply)
    local command = Commands[ask.text]
    reply(0, MessageEnum.E_ANSWER, { n = Pid(), text = command and command(uid) or DS.Room, blob = ask.blob })
  end)
  function OnPlayerJoin(uid) print("join " .. DS.Room) end
  function OnStop(reason) Wait(0.05) print("stop " .. DS.Room .. ": " .. reason) end
`;

export const host = (more = "") => `import { defineHost, fn } from "tidewire/host";
  export default defineHost({ expose: { Pid: fn([], "integer", () => process.pid) }, ${more} });`;

const { schema } = createGame(toBytes({ "proto/game.proto": PROTO })).protocol;

export const gameWith = (files: Files = {}) =>
  tempFolder({ "proto/game.proto": PROTO, "server/main.lua": SERVER, "server/host.ts": host(), ...files });

export async function serveWorkers(folder: string, ...flags: string[]) {
  const server = await serveGame(
    folder,
    "--workers",
    "2",
    "--tcp-port",
    "0",
    "--metrics-port",
    "0",
    ...flags,
  );
  const [tcpUrl] = await server.waitFor(/(tcp|tls):\/\/\S+/);
  const [metricsUrl] = await server.waitFor(/http:\S+\/metrics/);
  async function metric(name: string): Promise<number> {
    const text = await (await fetch(metricsUrl)).text();
    const lines = text.split("\n").filter((line) => new RegExp(`^tidewire_${name}[ {]`).test(line));
    return lines.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
  }
  return Object.assign(server, { tcpUrl, metricsUrl, metric });
}

/** The flags for a certificate that the test's clients and bots trust. */
export function tlsFlags(): string[] {
  const [cert, key] = certificate();
  const create = tls.createSecureContext;
  const spy = vi
    .spyOn(tls, "createSecureContext")
    .mockImplementation((options) => create({ ...options, ca: readFileSync(cert) }));
  vi.stubEnv("NODE_EXTRA_CA_CERTS", cert);
  onTestFinished(() => void (spy.mockRestore(), vi.unstubAllEnvs()));
  return ["--tls-cert", cert, "--tls-key", key];
}

/** A client of today's library, or of another's `connect`, with what has happened to its link. */
export function join(url: string, options = {}, library = { connect }) {
  const events: string[] = [];
  const client = library.connect(url, {
    schema,
    onAway: () => events.push("away"),
    onBack: () => events.push("back"),
    onLost: (reason) => events.push(reason),
    ...options,
  });
  onTestFinished(() => void client.close());
  const ask = (text = "", blob = new Uint8Array()) =>
    client.request("E_ASK", { text, blob }, { reply: "E_ANSWER" });
  return Object.assign(client, { events, ask, pid: async () => (await ask()).n as number });
}

/** Opens rooms until one is in another worker than this. A worker that has just started is busy for a while. */
export async function joinOtherWorker(url: string, pid: number, prefix = "room") {
  let number = 0;
  return vi.waitFor(async () => {
    const client = join(url, { room: `${prefix} ${number++}` });
    if ((await client.pid()) !== pid) return client;
    throw new Error("every room is in one worker");
  }, LONG);
}

export function isAlive(pid: number): boolean {
  try {
    // A process whose parent has gone stays a zombie where nothing reaps it, as in some containers.
    return process.platform === "linux"
      ? !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"))
      : process.kill(pid, 0);
  } catch {
    return false;
  }
}

export const expectEnded = (pids: number[]) => expect.poll(() => pids.filter(isAlive), LONG).toEqual([]);
