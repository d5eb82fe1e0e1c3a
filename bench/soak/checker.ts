import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type { Usage } from "./server-process.js";
import { Verdict } from "./verdict.js";

const CHECKS = {
  up: "No message from a bot is lost, doubled or damaged",
  down: "No message to a bot is lost, doubled or damaged",
  sessions: "A session ends only in a blackout or with its room",
  callbacks: "No callback is missed or doubled",
  store: "No transaction is lost, doubled or saved in part",
  prediction: "No input is damaged or stepped twice, and each client comes to the server's result",
  services: "The service handles each request once, and rooms get each value that it publishes",
  workers: "Each worker has players, and none ends",
  reloads: "Rooms take each good edit, and no broken one",
  release: "Installed bots take each release",
  errors: "Nothing fails or logs an error, but on purpose",
  memory: "The server's memory is flat",
  coverage: "Every kind of trouble has happened",
};

type Check = keyof typeof CHECKS;

/** What the game's scripts and the server's processes print. */
type Report =
  | { event: "fault"; check: Check; text: string }
  | { event: "started" | "failing"; room: string }
  | { event: "stopped"; room: string; transfers?: number; published?: number }
  | { event: "joined"; room: string; uid: number }
  | { event: "left"; room: string; uid: number; visits?: number; inputs: number }
  | { event: "audited"; transfers: number }
  | { event: "agreed"; resimulations: number }
  | ({ event: "usage" } & Usage)
  | { event: "session"; room: string; uid: number; up: number; down: number }
  | { event: "lost"; room: string; uid: number; reason: string }
  | { event: "finished"; uid: number; edition: number; roomEdition: number }
  | { event: "weighed"; bytes: number }
  | { event: "resumed" };

const PLANNED_ERRORS = /on purpose|^error: \[doomed\] The room has stopped|not taken.*shared\/plan\.lua/;

/** Hears from the rooms and the bots, and makes the checks that neither can make alone. */
export class Checker extends Verdict<Check> {
  readonly counts = {
    sessions: 0,
    up: 0,
    down: 0,
    resumes: 0,
    expiries: 0,
    rooms: 0,
    failedRooms: 0,
    plannedErrors: 0,
    visits: 0,
    transfers: 0,
    published: 0,
    inputs: 0,
    resimulations: 0,
    agreements: 0,
  };
  readonly finished = new Map<number, { edition: number; roomEdition: number }>();
  /** Of the room `main`'s live Lua values. */
  luaBytes = 0;
  /** The latest of each process. */
  readonly usageByPid = new Map<number, Usage>();
  private storedTransfers = 0;
  private readonly visitsByUid = new Map<number, number>();
  private readonly openRooms = new Map<string, Set<number>>();

  constructor(private readonly suffersBlackouts: (uid: number) => boolean) {
    super(CHECKS);
  }

  read(stdout: Readable, stderr: Readable): void {
    createInterface(stdout).on("line", (line) => this.hear(JSON.parse(line) as Report));
    createInterface(stderr).on("line", (line) => {
      // On a machine that cannot keep up, links time out for want of a core.
      if (line.includes("was the bottleneck")) console.error(`Bots: ${line.replace(/^load +/, "")}`);
      if (!/^\w*error\b/i.test(line)) return;
      if (PLANNED_ERRORS.test(line)) this.counts.plannedErrors++;
      else this.expect("errors", false, line);
    });
  }

  /** For when the server has stopped. */
  expectNoRooms(): void {
    for (const room of this.openRooms.keys()) this.expect("callbacks", false, `${room} got no OnStop`);
  }

  /** For when the server has stopped. The store may have more, from rooms that closed or failed before they heard. */
  expectTransfers(): void {
    const [stored, done] = [this.storedTransfers, this.counts.transfers];
    this.expect("store", stored >= done, `the store has ${stored} of ${done} transfers`);
  }

  private hearVisits(uid: number, visits: number): void {
    const last = this.visitsByUid.get(uid) ?? 0;
    this.expect("store", visits === last + 1, `${uid} has saved ${visits} visits after ${last}`);
    this.visitsByUid.set(uid, visits);
    this.counts.visits++;
  }

  private hear(report: Report): void {
    const { counts, openRooms } = this;
    switch (report.event) {
      case "fault":
        return this.expect(report.check, false, report.text);
      case "started":
        counts.rooms++;
        this.expect("callbacks", !openRooms.has(report.room), `${report.room} started again before OnStop`);
        return void openRooms.set(report.room, new Set());
      case "stopped": {
        counts.transfers += report.transfers ?? 0;
        counts.published += report.published ?? 0;
        const isEmpty = openRooms.get(report.room)?.size === 0;
        this.expect("callbacks", isEmpty, `${report.room} stopped before its last OnPlayerLeave`);
        return void openRooms.delete(report.room);
      }
      case "failing":
        counts.failedRooms++;
        return void openRooms.delete(report.room);
      case "joined":
        for (const [room, players] of openRooms)
          this.expect("callbacks", !players.has(report.uid), `${report.uid} joined before it left ${room}`);
        return void openRooms.get(report.room)?.add(report.uid);
      case "left": {
        counts.inputs += report.inputs;
        if (report.visits !== undefined) this.hearVisits(report.uid, report.visits);
        const wasThere = openRooms.get(report.room)?.delete(report.uid) === true;
        return this.expect("callbacks", wasThere, `${report.uid} left ${report.room} without a join`);
      }
      case "session":
        counts.sessions++;
        counts.up += report.up;
        counts.down += report.down;
        return;
      case "lost": {
        if (report.room === "doomed") return;
        counts.expiries++;
        const text = `${report.uid} lost ${report.room}: ${report.reason}`;
        return this.expect("sessions", this.suffersBlackouts(report.uid), text);
      }
      case "finished":
        return void this.finished.set(report.uid, report);
      case "weighed":
        return void (this.luaBytes = report.bytes);
      case "audited":
        return void (this.storedTransfers = report.transfers);
      case "agreed":
        counts.agreements++;
        return void (counts.resimulations += report.resimulations);
      case "usage":
        return void this.usageByPid.set(report.pid, report);
      case "resumed":
        counts.resumes++;
    }
  }
}
