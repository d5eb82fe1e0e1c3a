// What the inspector's page and its server say to each other. Times are Unix milliseconds, and durations milliseconds.

/** How many messages the page lists. */
export const MOST_ROWS = 500;
/** How many ticks its chart shows. */
export const RECENT_TICKS = 100;

/** Each is a POST to `/api/<name>`, with JSON both ways. A refusal has status 400 and its reason as text. */
export interface Api {
  poll(query: PollQuery): Update;
  detail(query: { number: number }): Detail;
  /** The message's bytes, in base64. */
  bytes(query: { number: number; part: "message" | "reply" }): string;
  protocol(query: { room: string }): MessageKind[];
  template(query: { room: string; name: string }): string;
  /** Returns the number of the new row. */
  send(order: SendOrder): number;
  run(order: { room: string; code: string }): null;
  resetTimes(order: object): null;
}

export interface PollQuery {
  /** Without it, all rooms. */
  room?: string;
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
  rooms: Excerpt<RoomRow>;
  players: Excerpt<PlayerRow>;
  /** Where the form and the console act: the chosen room, or else `main` or the oldest. Absent if that is not open. */
  target?: { name: string; uids: number[]; protocolVersion: number };
  messages?: MessageNews;
  lines: { log: Line[]; console: Line[]; revision: number; errors: number };
  times: TimeRow[];
  /** Of the target, oldest first. */
  ticks?: { recent: number[]; period: number };
}

export interface MessageNews {
  rows: MessageRow[];
  /** The numbers of earlier rows, which with their replies no longer match. */
  gone: number[];
  revision: number;
  /** Some were left out, or not searched. */
  isPartial: boolean;
}

export interface Excerpt<Row> {
  rows: Row[];
  /** How many more there are. */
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
}

/** A `message` is from a player who wants no reply. */
export type Direction = "request" | "message" | "push" | "unreliable push";

export interface Body {
  name: string;
  size: number;
  /** Absent if it was not decoded. */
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
  /** The inspector sent it. */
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

export interface SendOrder {
  room: string;
  name: string;
  text: string;
  direction: Direction;
  /** Without it, a push goes to everyone in the room. */
  uid?: number;
}

export interface Line {
  number: number;
  time: number;
  kind: "info" | "warn" | "error" | "input" | "print" | "result";
  text: string;
  /** The console's lines have it. */
  room?: string;
}

export interface TimeRow {
  name: string;
  /** Where the handler was registered. */
  place: string;
  calls: number;
  total: number;
  longest: number;
}
