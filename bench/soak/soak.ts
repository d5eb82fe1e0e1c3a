import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Child } from "../lib/child.js";
import { progress } from "../lib/suite.js";
import { Checker } from "./checker.js";
import { judgeMemory, mebibytes, type Sample } from "./memory.js";
import { Relay } from "./relay.js";
import type { ServerApi } from "./server-process.js";
import { Project, TIDEWIRE } from "./project.js";

/** A group is one `tidewire bot`. A bot's number is its UID. */
interface Group {
  first: number;
  count: number;
}

/** Their connections are cut, and their sessions must go on. */
const ROAMING: Group = { first: 1, count: 220 };
/** These run a package, and take each release as they play. */
const INSTALLED: Group = { first: 1001, count: 40 };
/** These lose the network for longer than the grace period. */
const STRANDED: Group = { first: 2001, count: 40 };

const WORKERS = 2;
const RAMP_SECONDS = 10;
const CUT_SECONDS = 0.5;
const BLACKOUT_SECONDS = 18;
const SAMPLES = 40;
/** For the last edit and release to reach everyone. */
const CALM_SECONDS = 20;
/** After the end, for bots to settle their last sessions. */
const TIMEOUT_SECONDS = 60;

/** Runs for this long, prints what it found, and resolves with whether every check held. */
export async function soak(seconds: number): Promise<boolean> {
  const startedAt = Date.now();
  const endsAt = startedAt + seconds * 1000;
  const checker = new Checker((uid) => uid >= STRANDED.first);
  const project = await new Project(Math.ceil(endsAt / 1000)).open();
  const server = new Child<ServerApi>(new URL("server-process.js", import.meta.url), {
    name: "server",
    read: (stdout, stderr) => checker.read(stdout, stderr),
  });
  const reportSeconds = Math.max(seconds / SAMPLES, 5);
  const port = await server.call("listen", { game: project.game, workers: WORKERS, reportSeconds });
  const [shaky, stranding] = await Promise.all([new Relay(port).listen(), new Relay(port).listen()]);
  const updates = ["--updates", project.updatesUrl, "--data", project.device];
  const bots = Promise.all([
    runBots(ROAMING, checker, [project.game, "--url", shaky.url]),
    runBots(STRANDED, checker, [project.game, "--url", stranding.url]),
    runBots(INSTALLED, checker, [project.installed, "--url", shaky.url, ...updates]),
  ]);

  const samples: Sample[] = [];
  function weigh(): void {
    const sample = { heap: total(checker, "heap"), whole: total(checker, "whole"), lua: checker.luaBytes };
    if (samples.push(sample) % 4 !== 0) return;
    const { sessions, resumes } = checker.counts;
    progress(
      `${Math.round((Date.now() - startedAt) / 1000)} s: ${sessions} sessions, ${resumes} resumes; ` +
        `heap ${mebibytes(sample.heap)}, in all ${mebibytes(sample.whole)}; ${checker.faults.size} checks failed`,
    );
  }
  async function reload(turn: number): Promise<void> {
    if (turn % 4 === 1) {
      project.breakEdit();
      const { status } = await server.call("reload");
      checker.expect("reloads", status === "refused", `a broken edit was ${status}`);
    }
    project.edit();
    const result = await server.call("reload");
    checker.expect("reloads", result.status === "reloaded", JSON.stringify(result));
    if (turn % 15 === 0) await project.release();
  }

  await sleep(RAMP_SECONDS * 1000);
  const calmAt = endsAt - CALM_SECONDS * 1000;
  const cutting = setInterval(() => shaky.cutOne(), CUT_SECONDS * 1000);
  await inTurns([
    { every: 90, until: calmAt, act: () => stranding.blackOut(BLACKOUT_SECONDS) },
    { every: 20, until: calmAt, act: reload },
    { every: reportSeconds, until: endsAt, act: weigh },
  ]);
  clearInterval(cutting);
  await Promise.race([bots, sleep(TIMEOUT_SECONDS * 1000)]);
  const share = (total(checker, "cpuSeconds") * 1000) / (Date.now() - startedAt);
  const busy = Math.max(...[...checker.usageByPid.values()].map((usage) => usage.busy));
  await server.call("close");
  await server.stop();

  checker.expectNoRooms();
  checker.expectTransfers();
  judgeWorkers(checker);
  judgeBots(checker, project);
  const memory = judgeMemory(samples, checker);
  const counts = { ...checker.counts, reloads: project.edition - 1, releases: project.releases };
  for (const [name, count] of Object.entries(counts)) checker.expect("coverage", count > 0, `no ${name}`);
  const load = `The server took ${percent(share)} of a core. Its busiest process ran or waited for one ${percent(busy)} of the time`;
  return checker.print(counts, [...memory, load]);
}

async function runBots({ first, count }: Group, checker: Checker, flags: string[]): Promise<void> {
  const numbers = ["--from", first, "--count", count, "--ramp", RAMP_SECONDS].map(String);
  const bots = spawn(process.execPath, [TIDEWIRE, "bot", ...flags, ...numbers, "--token", "{n}"]);
  process.on("exit", () => bots.kill("SIGKILL"));
  checker.read(bots.stdout, bots.stderr);
  const [status] = (await once(bots, "close")) as [number | null];
  checker.expect("errors", status === 0, `the bots from ${first} on ended with status ${status}`);
}

interface Chore {
  /** Seconds. */
  every: number;
  until: number;
  act: (turn: number) => unknown;
}

/** Repeats each chore, and never runs two at once: the server takes one call at a time. */
async function inTurns(chores: Chore[]): Promise<void> {
  let queue = chores.map((chore) => ({ ...chore, dueAt: Date.now(), turn: 0 }));
  while (queue.length > 0) {
    const [next] = queue;
    await sleep(Math.max(next.dueAt - Date.now(), 0));
    await next.act(next.turn++);
    next.dueAt = Date.now() + next.every * 1000;
    queue = queue
      .filter(({ dueAt, until }) => Math.max(dueAt, Date.now()) < until)
      .toSorted((a, b) => a.dueAt - b.dueAt);
  }
}

/** Over the primary and its workers. */
function total(checker: Checker, key: "heap" | "whole" | "cpuSeconds"): number {
  return [...checker.usageByPid.values()].reduce((sum, usage) => sum + usage[key], 0);
}

function judgeWorkers(checker: Checker): void {
  const workers = [...checker.usageByPid.values()].filter(({ isWorker }) => isWorker);
  checker.expect("workers", workers.length === WORKERS, `${workers.length} have run, and not ${WORKERS}`);
  for (const { pid, joins } of workers)
    checker.expect("workers", joins > 0, `process ${pid} has had no player`);
}

function judgeBots(checker: Checker, project: Project): void {
  for (const group of [ROAMING, INSTALLED, STRANDED]) {
    for (let uid = group.first; uid < group.first + group.count; uid++) {
      const last = checker.finished.get(uid);
      checker.expect("callbacks", last !== undefined, `bot ${uid} never finished`);
      if (last === undefined) continue;
      const { edition, roomEdition } = last;
      const isCurrent = group !== INSTALLED || edition === project.releasedEdition;
      checker.expect(
        "release",
        isCurrent,
        `bot ${uid} ended on edition ${edition} of ${project.releasedEdition}`,
      );
      checker.expect("reloads", roomEdition === project.edition, `main ended on edition ${roomEdition}`);
    }
  }
}

function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}
