// The API between the inspector's page and its server. Times are Unix milliseconds, and durations milliseconds.

/** How many messages the page lists. */
export const MOST_ROWS = 500;
/** How many ticks its chart shows. */
export const RECENT_TICKS = 100;

/** The routes that `dev` adds to the admin API. */
export interface Api {
  poll(query: PollQuery): Update;
  detail(query: { number: number }): Detail;
  /** The message's bytes, in base64. */
  bytes(query: { number: number; part: "message" | "reply" }): string;
  protocol(query: { room: string }): MessageKind[];
  template(query: { room: string; name: string }): string;
  /** Returns the number of the new row. */
  send(request: SendRequest): number;
  run(request: { room: string; code: string }): null;
  /** Ends the typed code that is waiting in a room. */
  stop(request: { room: string }): null;
  resetTimes(request: object): null;
}

export interface PollQuery {
  /** If this is absent, the update covers all rooms. */
  room?: string;
  /** The room that the form and the console have been acting in. It counts only without a `room`. */
  target?: string;
  timeOrder?: TimeOrder;
  /** Part of a room's name or kind, or of a player's UID or account. */
  search: string;
  /** Left out while the list is paused. */
  messages?: MessageQuery;
  /** The `revision` of the last update's lines. */
  linesSince: number;
}

export interface MessageQuery {
  /** The `revision` of the last update's messages, or 0 for a new list. */
  since: number;
  uid?: number;
  words: string;
  only: "all" | "in" | "out" | "failed";
}

export interface Update {
  totals: { rooms: number; players: number; messages: number; bytes: number };
  rooms: Truncated<RoomRow>;
  players: Truncated<PlayerRow>;
  /**
   * Where the form and the console act: the chosen room, or else `main` or the oldest. It is absent if that room
   * is not open.
   */
  target?: { name: string; uids: number[]; protocolVersion: number; running: number };
  messages?: MessageUpdate;
  lines: { log: LogLine[]; console: LogLine[]; revision: number; errors: number };
  times: TimeRow[];
  /** The durations of the target room's latest ticks, oldest first. */
  ticks?: { recent: number[]; period: number };
}

export interface MessageUpdate {
  rows: MessageRow[];
  /** The numbers of rows that were sent earlier, and that no longer match the filter now that they have a reply. */
  gone: number[];
  revision: number;
  /** Whether some messages were left out, or were not searched. */
  isPartial: boolean;
}

export interface Truncated<Row> {
  rows: Row[];
  /** How many rows were left out. */
  more: number;
}

export interface RoomRow {
  name: string;
  kind: string;
  players: number;
  worstRoundTrip?: number;
}

export interface PlayerRow {
  uid: number;
  room: string;
  account: string;
  roundTrip?: number;
  isAway: boolean;
  /** Absent unless the player's client predicts an entity. */
  prediction?: PredictionRow;
}

export interface PredictionRow {
  /** How long the quickest inputs wait in the server's buffer. */
  buffer: number;
  /** The share of ticks that found too few inputs. */
  lateShare: number;
  corrections: number;
  /** The largest of the latest corrections, in metres. */
  latestCorrection: number;
}

/** A `message` is from a player who wants no reply. */
export type Direction = "request" | "message" | "push" | "unreliable push";

export interface Body {
  name: string;
  size: number;
  /** This is absent if the message was not decoded. */
  text?: string;
}

export interface MessageRow extends Body {
  number: number;
  time: number;
  room: string;
  direction: Direction;
  uid: number;
  /** More than 1 for a push to several. */
  players: number;
  /** Whether the inspector's form sent the message. */
  isInjected: boolean;
  reply?: { code: number; status: string; after: number; body?: Body };
}

export interface Part extends Body {
  text: string;
  /** Whether `text` is all of the message, in the form's notation. */
  isWhole: boolean;
}

export interface Detail {
  row: MessageRow;
  uids: number[];
  message: Part;
  reply?: Part;
}

export interface MessageKind {
  name: string;
  id: number;
  hasHandler: boolean;
}

export interface SendRequest {
  room: string;
  name: string;
  text: string;
  direction: Direction;
  /**
   * The one player that a message comes from, or those that a push goes to. If this is absent, a push goes to
   * everyone.
   */
  uids?: number[];
}

export interface LogLine {
  number: number;
  time: number;
  kind: "info" | "warn" | "error" | "input" | "print" | "result";
  text: string;
  /** The room whose console the line belongs to. A line of the server's log has none. */
  room?: string;
}

export const TIME_COLUMNS = ["name", "calls", "mean", "longest", "total"] as const;

export interface TimeOrder {
  column: (typeof TIME_COLUMNS)[number];
  isAscending: boolean;
}

export interface TimeRow {
  name: string;
  /** Where the handler was registered. For a callback, this is the kind of room. */
  place: string;
  calls: number;
  total: number;
  longest: number;
}
