import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { Verdict } from "./verdict.js";

const CHECKS = {
  up: "No message from a bot is lost, doubled or damaged",
  down: "No message to a bot is lost, doubled or damaged",
  sessions: "A session ends only in a blackout or with its room",
  callbacks: "No callback is missed or doubled",
  reloads: "Rooms take each good edit, and no broken one",
  release: "Installed bots take each release",
  errors: "Nothing fails or logs an error, but on purpose",
  memory: "The server's memory is flat",
  coverage: "Every kind of trouble has happened",
};

type Check = keyof typeof CHECKS;

/** What the game's scripts print. */
type Report =
  | { event: "fault"; check: Check; text: string }
  | { event: "started" | "stopped" | "failing"; room: string }
  | { event: "joined" | "left"; room: string; uid: number }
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
  };
  readonly finished = new Map<number, { edition: number; roomEdition: number }>();
  /** Of the room `main`'s live Lua values. */
  luaBytes = 0;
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
      case "resumed":
        counts.resumes++;
    }
  }
}
