import type { Hello } from "../../core/link/frames.js";
import type { Seat, ServerLink } from "../../core/link/server-link.js";
import type { ClientReloads } from "../reload/client-reloads.js";
import type { RoomEvent } from "../room/events.js";

export type SessionLink = ServerLink<Uint8Array>;

/** One client, from its Hello until its room has finished with it. Once seated, it makes room events of what its link reads. */
export class Session implements Seat<Uint8Array> {
  uid = 0;
  account: unknown = undefined;
  /** The digest of the account's token with which it has joined, if it has joined with one. */
  tokenDigest: string | undefined = undefined;
  /** The client's IP address, once it has a seat. */
  address = "";
  /** In Unix milliseconds. */
  joinedAt = 0;
  /** The process's id, the session's number there and a secret, with dots between them. Whoever has it can resume. */
  key = "";
  /** Its UID was drawn for this join. */
  isNewGuest = false;
  /** Rises with each session of a UID. It is 0 until the directory has given this session its UID. */
  epoch = 0;
  /** Whose edits the client takes: see `Hello`. */
  follows: string;
  roomName = "";
  room: { receive(event: RoomEvent): unknown } | undefined = undefined;

  constructor(
    readonly link: SessionLink,
    readonly hello: Hello,
    private readonly clientReloads: ClientReloads,
    readonly addressKey: string,
  ) {
    this.follows = hello.follows;
  }

  request(id: number, replyId: number, bytes: Uint8Array | undefined): void {
    this.room?.receive({ type: "message", uid: this.uid, id, replyId, bytes });
  }

  tooLarge(id: number, replyId: number): void {
    this.request(id, replyId, undefined);
  }

  input(bytes: Uint8Array): void {
    this.room?.receive({ type: "input", uid: this.uid, bytes });
  }

  away(): void {
    this.room?.receive({ type: "away", uid: this.uid });
  }

  back(): void {
    this.room?.receive({ type: "back", uid: this.uid });
  }

  leave(reason: string): void {
    this.room?.receive({ type: "leave", uid: this.uid, reason });
  }

  reloadFailed(problem: string): void {
    this.clientReloads.logClientFailure(this, problem);
  }
}

/** The part of a session's key that other processes may see. */
export function sessionIdOf(key: string): string {
  return /^[\w-]{1,32}\.\d{1,16}/.exec(key)?.[0] ?? "";
}
