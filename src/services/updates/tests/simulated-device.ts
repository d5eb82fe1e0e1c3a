import { VirtualTime } from "../../../core/time/virtual-time.js";
import type { Done, RunStatus, FetchRequest, UpdateHost } from "../../../core/update/host.js";
import { readState } from "../../../core/update/state.js";
import { type Outcome, Updater } from "../../../core/update/updater.js";
import type { Version } from "../../../core/update/version.js";
import { createUpdateHost } from "../devices/host.js";
import { nodeDevice } from "../devices/node-device.js";
import type { Cdn, Package } from "./cdn.js";

export interface Answer {
  status: number;
  body: Uint8Array;
  /** What follows the body, in place of a proper end. */
  fault?: "cut" | "silence";
}

const CHUNK_BYTES = 64 * 1024;
const tools = nodeDevice("", () => undefined);

/** A device in memory and in virtual time, whose every answer comes after a seeded delay. */
export class SimulatedDevice {
  readonly time = new VirtualTime();
  readonly disk = new Map<string, Uint8Array>();
  state = "";
  readonly requests: FetchRequest[] = [];
  downloaded = 0;
  mostAtOnce = 0;
  progress: [number, number][] = [];
  /** The bytes of files that the disk has room for. */
  room = Infinity;
  isReadOnly = false;
  /** The process is killed in place of the write that takes this below 0. */
  writesLeft = Infinity;
  /** Changes what a correct server would answer. */
  tamper: (answer: Answer, request: FetchRequest) => Answer = (answer) => answer;
  private readonly statuses = new Map<string, RunStatus>();
  private fetching = 0;

  constructor(
    private readonly cdn: Cdn,
    public installed: Package,
    private seed = 1,
  ) {}

  get stored() {
    return readState(this.state)!;
  }

  /** Starts a process. */
  open(failed: number[] = []) {
    const runId = `run${this.statuses.size}`;
    this.statuses.set(runId, "running");
    const onProgress = (received: number, total: number) => void this.progress.push([received, total]);
    const updater = new Updater(this.hostOf(runId), { ...this.installed, failed, onProgress });
    return Object.assign(updater, { end: (status: RunStatus) => void this.statuses.set(runId, status) });
  }

  letMinutesPass(minutes: number): void {
    this.wait((done) => this.time.scheduler.after(minutes * 60, () => done(0)));
  }

  /** Lets time pass until nothing is left to happen. A killed process gives no answer. */
  wait<Value>(ask: (done: Done<Value>) => void): Value {
    let answer: Value | undefined;
    ask((value) => (answer = value));
    while (this.time.scheduler.nextDeadline() < Infinity) this.time.step(this.time.now + 60_000);
    return answer!;
  }

  /** One start of the game, which ends as told. After a restart, `failed` has the releases that did not start. */
  play(ending: "well" | "error" | RunStatus = "well", failed: number[] = []) {
    const updater = this.open(failed);
    const outcome = this.wait<Outcome<Uint8Array> | undefined>((done) => updater.start(done));
    const seen = {
      order: outcome?.version?.order,
      problem: outcome?.problem,
      files: outcome?.version && this.contents(outcome.version),
    };
    if (outcome !== undefined && ending === "well") this.wait((done) => updater.started(() => done(0)));
    if (ending === "error") updater.failed();
    if (ending === "well" || ending === "error") this.wait((done) => updater.close("closed", () => done(0)));
    updater.end(ending === "closed" || ending === "running" ? ending : "crashed");
    return { ...seen, rolledBack: updater.rolledBack() };
  }

  /** As text, of one character a byte. */
  contents({ files }: Version<Uint8Array>): Record<string, string | undefined> {
    return Object.fromEntries(
      files.map(({ path, hash, packagePath, bytes }) => {
        const found =
          bytes ?? (packagePath === undefined ? this.disk.get(hash) : this.installed.files.get(packagePath));
        return [path, found && Buffer.from(found).toString("latin1")];
      }),
    );
  }

  private readonly random = () => (this.seed = (this.seed * 48_271) % 2_147_483_647);

  private answerTo(request: FetchRequest): Answer {
    const file = this.cdn.files.get(request.path.replace(/\?.*/, ""));
    const status =
      file === undefined ? 404 : request.from === 0 ? 200 : request.from < file.length ? 206 : 416;
    return this.tamper({ status, body: file?.subarray(request.from) ?? new Uint8Array() }, request);
  }

  private hostOf(runId: string): UpdateHost<Uint8Array> {
    const { scheduler } = this.time;
    const { files } = this.installed;
    const isAlive = () => this.statuses.get(runId) === "running";
    const after = (seconds: number, task: () => void) => {
      const timer = scheduler.after(seconds, () => isAlive() && task());
      return () => scheduler.cancel(timer);
    };
    const soon = (task: () => void) => after((1 + (this.random() % 9)) / 1000, task);
    const writing = (task: () => void) =>
      soon(() => (--this.writesLeft < 0 ? this.statuses.set(runId, "crashed") : task()));
    const attempt = <Value>(work: () => Value) => {
      try {
        return work();
      } catch {
        return undefined;
      }
    };
    return {
      ...createUpdateHost(tools, ""),
      runId,
      after,
      now: () => 1_000_000 + this.time.now,
      random: this.random,
      statusOfRun: (id, done) => soon(() => done(this.statuses.get(id)!)),
      readPackage: (path, done) => soon(() => done(files.get(path))),
      read: (name, done) => soon(() => done(this.disk.get(name))),
      list: (done) => soon(() => done([...this.disk.keys()])),
      readState: (done) => soon(() => done(this.state)),
      remove: (name, done) => writing(() => done(void this.disk.delete(name))),
      write: (name, bytes, done) =>
        writing(() => {
          const used = [...this.disk.values()].reduce((sum, file) => sum + file.length, bytes.length);
          done(used > this.room || this.isReadOnly ? "no space" : void this.disk.set(name, bytes));
        }),
      swapState: (expected, next, done) =>
        writing(() => {
          if (this.isReadOnly || this.state !== expected) return done(this.isReadOnly ? "failed" : "stale");
          this.state = next;
          done("swapped");
        }),
      verify: (key, signature, bytes, done) =>
        done(attempt(() => tools.verify(key, signature, bytes)) === true),
      gunzip: (bytes, size, done) => done(attempt(() => tools.gunzip(bytes, size))),
      fetch: (request, listener) => {
        this.requests.push(request);
        this.mostAtOnce = Math.max(this.mostAtOnce, ++this.fetching);
        const { status, body, fault } = this.answerTo(request);
        let isOpen = true;
        const send = (at: number): void => {
          if (!isOpen) return;
          if (at >= body.length) return fault === "silence" ? undefined : listener.onEnd(fault);
          const chunk = body.subarray(at, at + CHUNK_BYTES);
          this.downloaded += chunk.length;
          listener.onBytes(chunk);
          soon(() => send(at + CHUNK_BYTES));
        };
        soon(() => (isOpen && listener.onStatus(status), send(0)));
        return () => void ((isOpen = false), this.fetching--);
      },
    };
  }
}
