import type { Log } from "../core/log.js";
import { MinuteCount } from "../core/time/minute-count.js";
import type { RoomLease } from "./cluster/store.js";
import type { Session } from "./gateway/session.js";

/** Anyone can have a connection refused, and must not be able to fill the disk with that. */
const REFUSALS_A_MINUTE = 300;
/** Clients and scripts choose some of the reasons. */
const LONGEST_REASON = 300;

/** Logs the ordinary life of a server: who has come and gone, and which rooms have opened and closed. */
export class ActivityLog {
  private readonly refusals = new MinuteCount();

  constructor(
    private readonly log: Log,
    private readonly now: () => number,
  ) {}

  joined({ uid, roomName, address, hello: { release } }: Session): void {
    const text = `[${roomName}] Player ${uid} has joined from ${address}${release === undefined ? "" : ` with release ${release}`}`;
    this.log("info", text, roomName, { event: "join", uid, address, release });
  }

  left({ uid, roomName }: Session, fullReason: string): void {
    const reason = fullReason.slice(0, LONGEST_REASON);
    const text = `[${roomName}] Player ${uid} has left${reason === "left" ? "" : `: ${reason}`}`;
    this.log("info", text, roomName, { event: "leave", uid, reason });
  }

  /** A client has sent a Hello, and has got no seat. `uid` is unknown until it has signed in. */
  refused(uid: number | undefined, address: string, fullReason: string): void {
    const count = this.refusals.add(this.now());
    if (count === REFUSALS_A_MINUTE + 1)
      this.log("warn", `More than ${REFUSALS_A_MINUTE} joins fail in a minute, and the rest are not logged`);
    if (count > REFUSALS_A_MINUTE) return;
    const reason = fullReason.slice(0, LONGEST_REASON);
    const text = `${uid === undefined ? "A client" : `Player ${uid}`} from ${address} could not join: ${reason}`;
    this.log("info", text, undefined, { event: "refusal", uid, address, reason });
  }

  opened({ name, kind }: RoomLease): void {
    const text = `[${name}] The room opens${kind === name ? "" : `, of the kind ${kind}`}`;
    this.log("info", text, name, { event: "open" });
  }

  closed({ name }: RoomLease, fullReason: string): void {
    const reason = fullReason.slice(0, LONGEST_REASON);
    this.log("info", `[${name}] The room has closed: ${reason}`, name, { event: "close", reason });
  }

  stopping(rooms: number, players: number, drainSeconds: number): void {
    const drain = drainSeconds === 0 ? "" : `, and gives its rooms ${drainSeconds} s to end`;
    const text = `The process is stopping${drain} (rooms: ${rooms}, players: ${players})`;
    this.log("info", text, undefined, { event: "stopping" });
  }

  stopped(): void {
    this.log("info", "The process has closed its last room", undefined, { event: "stopped" });
  }
}
