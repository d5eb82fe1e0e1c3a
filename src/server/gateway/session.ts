import type { Hello } from "../../core/link/frames.js";
import type { ServerLink } from "../../core/link/server-link.js";
import type { Scheduler } from "../../core/time/scheduler.js";
import type { Identity } from "../../api/host/sign-in.js";
import type { Directory } from "../cluster/directory.js";

export type PlayerLink = ServerLink<Uint8Array>;

/** A client that has signed in, on its way to a room. */
export interface Session extends Identity {
  readonly link: PlayerLink;
  readonly hello: Hello;
  /** The process, the visit's number there and a secret, with dots between them. */
  readonly key: string;
  /** Its UID was drawn just now. */
  readonly isNewGuest: boolean;
  /** Whether it came through the port for native clients. */
  readonly isTcp: boolean;
  /** The room that seats it calls `release` when its logic has finished with it. */
  stage: "claiming" | "signed in" | "seated";
  tries: number;
}

/** The part of a key that other processes may see. */
export function visitOf(key: string): string {
  return /^[\w-]{1,32}\.\d{1,16}/.exec(key)?.[0] ?? "";
}

const FIRST_WAIT_SECONDS = 0.01;
const LONGEST_WAIT_SECONDS = 0.25;
/** A process is back in touch well within this, unless its store is really gone. */
const OUTAGE_SECONDS = 1.5;

/** Takes the same step again shortly. The handshake's own timeout ends the waiting. */
export function tryAgain(
  session: Session,
  directory: Directory,
  scheduler: Scheduler,
  step: () => void,
): void {
  if (directory.secondsCutOff() > OUTAGE_SECONDS)
    return session.link.redirect("", "", "the server cannot reach its directory; try again");
  const seconds = Math.min(FIRST_WAIT_SECONDS * 2 ** session.tries++, LONGEST_WAIT_SECONDS);
  scheduler.after(seconds, () => session.link.isOpen && step());
}
