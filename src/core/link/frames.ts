import type { Limits } from "../settings.js";

/** docs/wire-format.md describes every byte; a change that old peers cannot skip raises this. */
export const WIRE_VERSION = 1;

/** The most characters of a report that a client sends, and that a server logs. */
export const LONGEST_REPORT = 2000;

/** The reason in the Close of a server that stops. It may well be started again, so a player's client waits for it. */
export const SERVER_STOPPING = "the server is stopping";
/** The same for a sign-in that needs the database. Such a join has ended no other session, so to repeat it does no harm. */
export const DATABASE_DOWN = "the server cannot reach its database";

/** A client with its own copy of the game asks for this in place of a version. It then gets edits under `tidewire dev` only. */
export const FOLLOWS_DEV = "dev";

/** A session's key with this ending stands for the session that has followed it on the same connection. */
export const NEXT_SESSION = "+";

/** Why a session has ended, for the code on the same end. The peer gets only the reason's text. */
export type CloseCode =
  | "closed"
  | "left"
  | "lost"
  | "limit"
  | "redirected"
  | "resumed"
  | "transferred"
  | "join failed"
  | "answered";

export const enum FrameType {
  Hello = 1,
  Welcome = 2,
  Close = 3,
  Request = 4,
  Reply = 5,
  Push = 6,
  UnreliablePush = 7,
  Reload = 8,
  ReloadFailed = 9,
  Resume = 10,
  Resumed = 11,
  Ack = 12,
  Probe = 13,
  Signal = 14,
  Redirect = 15,
  ErrorReport = 16,
  UnreliableRequest = 17,
  Input = 18,
  Account = 19,
  Change = 20,
}

/** Each end counts the bytes of the reliable frames that it sends and receives, modulo this. */
export const OFFSET_MODULUS = 2147483648;

export interface Hello {
  /** If empty, any room of the `kind`; or without one, `main`. */
  room: string;
  kind?: string;
  token: string;
  /** Whose edits the client takes: the version of the scripts that this server gave it, `dev`, or nothing. */
  follows: string;
  /** The key of the session that this client has lost, if it joins by itself after that. */
  lostKey: string;
  /** The last one that a server gave. With it a guest keeps its UID. */
  pass?: string;
  /** The order of an installed game's package or release. */
  release?: number;
  /** A newer release that did not start on its device, or 0. */
  rolledBack?: number;
  /** Asks for the errors of the client's room, which only `dev` gives. */
  wantsErrors?: boolean;
  /** A client without this is never sent an Account frame. */
  account?: AccountRequest;
}

/** What a client keeps of its account. Either token may be empty. */
export interface AccountState {
  /** 0 if it is signed out. */
  uid: number;
  name: string;
  /** The token that a name and a password have earned. It is used in preference to the device's. */
  session: string;
  device: string;
}

export interface AccountRequest extends Pick<AccountState, "session" | "device"> {
  /** Only `join` leads to a room. `name` makes an account for a free name, and `existing` does not. */
  action: "join" | "device" | "name" | "existing" | "link" | "out" | "out everywhere";
  name?: string;
  password?: string;
  oldPassword?: string;
}

/** What a server tells a client that it admits. Durations are in seconds. */
export interface Welcome {
  uid: number;
  room: string;
  /** Whoever has it can resume the session. */
  key: string;
  gracePeriod: number;
  requestTimeout: number;
  limits: Limits;
  /** For the client's next Hello. It may be empty. */
  pass: string;
  /** The address of this process among several; or empty. */
  home: string;
  /** How many of its script's errors the client may report in a minute. Without this it reports none. */
  reportsPerMinute?: number;
  /** Whether the server knows the Change frame, with which a client keeps its connection for its next room. */
  takesChanges?: boolean;
}

export const WELCOME_LIMITS = [
  "upBytes",
  "upNested",
  "downBytes",
  "depth",
  "waitingMessages",
  "waitingBytes",
  "unsentBytes",
] as const;
