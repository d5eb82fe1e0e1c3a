import { randomBytes } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fetchSchema } from "../../../src/client/node.js";
import { freePort, HOST } from "../../lib/ports.js";
import { progress } from "../../lib/suite.js";
import { DATABASES } from "../../store/databases.js";
import { copyGame, end, Redis, ServerProcess, startProxy } from "../cluster.js";
import { Verdict } from "../verdict.js";
import { Bot, type Crowd } from "./bot.js";
import { CHECKS, judgeRewards, readStore, WEEK_SECONDS } from "./ledger.js";
import { Provider } from "./provider.js";

const PROCESSES = 3;
const BOTS = 300;
const LOBBIES = ["main", "lobby 1", "lobby 2", "lobby 3", "lobby 4"];
const RULES = { ROUND_SECONDS: 8, BREAK_SECONDS: 2, WEEK: `*/${WEEK_SECONDS} * * * * *` };
const PAYMENT_MS = 250;
/** Before each fault, for rooms to find their owners. */
const PAUSE_SECONDS = 10;
/** After the end, for the last searches and matches. */
const TIMEOUT_SECONDS = 75;
/** Each fault hits the process that has one of these rooms. */
const TARGETS = ["treasurer", "main", "lobby 1"];

/** The arena as it is, but with short rounds and weeks. */
function copyArena(): string {
  const game = copyGame("../examples/arena");
  const path = join(game, "shared/rules.lua");
  let text = readFileSync(path, "utf8");
  for (const [name, value] of Object.entries(RULES))
    text = text.replace(new RegExp(` ${name} = .*`), ` ${name} = ${JSON.stringify(value)},`);
  writeFileSync(path, text);
  return game;
}

/** Bots come in pairs of one lobby, and every other pair is a party. Each bot also has friends in two other lobbies. */
function createBots(crowd: Crowd): Bot[] {
  const bots = Array.from(
    { length: BOTS },
    (_, index) => new Bot(LOBBIES[(index >> 1) % LOBBIES.length], crowd),
  );
  for (const [index, bot] of bots.entries()) {
    bot.friends = [index ^ 1, index - 2, index + 2].map((other) => bots.at(other % BOTS)!);
    if (index % 4 < 2) bot.partner = bots[index ^ 1];
  }
  return bots;
}

async function countTickets(adminUrl: string, token: string): Promise<number> {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(`${adminUrl}api/overview`, { method: "POST", headers, body: "{}" });
  const { queues } = (await response.json()) as { queues: { tickets: number }[] };
  return queues.reduce((sum, { tickets }) => sum + tickets, 0);
}

/** Plays the arena's lobby on a cluster whose processes are killed and restarted. Resolves with whether every check held. */
export async function soak(seconds: number): Promise<boolean> {
  const verdict = new Verdict(CHECKS);
  const provider = new Provider(verdict);
  const game = copyArena();
  const [redis, postgres] = await Promise.all([new Redis().start(), DATABASES.postgres()]);
  process.on("exit", () => void postgres.stop());
  const env = {
    TIDEWIRE_STORE: await postgres.create(),
    TIDEWIRE_ADMIN_TOKEN: randomBytes(24).toString("hex"),
    ARENA_PAY_SECRET: provider.secret,
  };
  const [servers, adminUrls, owners] = [
    [] as ServerProcess[],
    [] as string[],
    new Map<string, ServerProcess>(),
  ];
  while (servers.length < PROCESSES) {
    const adminPort = await freePort();
    const server: ServerProcess = new ServerProcess(
      game,
      env,
      redis,
      ({ level, msg, event, room }) => {
        if (event === "open") owners.set(room!, server);
        verdict.expect("errors", level !== "error", msg);
      },
      ["--admin-port", String(adminPort)],
    );
    servers.push(await server.start());
    adminUrls.push(`http://${HOST}:${adminPort}/`);
  }
  const [url, schema] = await Promise.all([startProxy(servers), fetchSchema(servers[0].url)]);
  progress(`The game is at ${url.replace("ws", "http")}`);

  const startedAt = Date.now();
  const endsAt = startedAt + seconds * 1000;
  const counts = { searches: 0, seated: 0, cancelled: 0, lostWithRoom: 0, repeatedLetters: 0, chatLines: 0 };
  const crowd: Crowd = { url, schema, verdict, counts, longestSearchMs: 0, isEnding: false };
  const bots = createBots(crowd);
  const ledgers = bots.map(({ ledger }) => ledger);
  const underWay = bots.map((bot) => bot.play(endsAt + TIMEOUT_SECONDS * 1000));
  const paying = setInterval(() => {
    const buyer = ledgers.at(Math.random() * BOTS)!;
    if (buyer.uid !== 0) underWay.push(provider.pay(new URL("pay", url.replace("ws", "http")), buyer));
  }, PAYMENT_MS);

  async function stop({ child }: ServerProcess): Promise<void> {
    const status = await end(child, "SIGTERM");
    verdict.expect("errors", status === 0, `a process ended with status ${status}`);
  }
  const faults = { kills: 0, restarts: 0 };
  for (let turn = 0; Date.now() < endsAt - 2 * PAUSE_SECONDS * 1000; turn++) {
    await sleep(PAUSE_SECONDS * 1000 * (1 + Math.random() / 2));
    const [kind, room] = [turn % 4 === 1 ? "restarts" : "kills", TARGETS[turn % TARGETS.length]] as const;
    const server = owners.get(room) ?? servers[0];
    progress(
      `${Math.round((Date.now() - startedAt) / 1000)} s: ${counts.searches} searches; ${kind} ${room}'s process`,
    );
    await (kind === "kills" ? end(server.child, "SIGKILL") : stop(server));
    await server.start();
    faults[kind]++;
  }
  await sleep(Math.max(endsAt - Date.now(), 0));
  clearInterval(paying);
  crowd.isEnding = true;
  await Promise.all(underWay);
  // The bots are still in their lobbies, since leaving would take a stranded ticket away.
  const tickets = await countTickets(adminUrls[0], env.TIDEWIRE_ADMIN_TOKEN);
  verdict.expect("tickets", tickets === 0, `${tickets} are left in the queue`);
  await Promise.all(bots.map((bot) => bot.leave()));
  const stoppedAt = Date.now();
  await Promise.all(servers.map(stop));

  const rewards = judgeRewards(ledgers, await readStore(env.TIDEWIRE_STORE), stoppedAt, verdict);
  await Promise.all([redis.kill(), postgres.stop()]);
  const { lostWithRoom, ...needed } = { ...faults, ...counts, ...rewards, ...provider.counts };
  for (const [name, count] of Object.entries(needed)) verdict.expect("coverage", count > 0, `no ${name}`);
  const longest = `The longest search took ${(crowd.longestSearchMs / 1000).toFixed(1)} s.`;
  return verdict.print({ ...needed, lostWithRoom }, [longest]);
}
