// What the inspector's page asks about a replay. Times are in seconds from the room's start.

/** Something on a recording's timeline. */
export interface Mark {
  seconds: number;
  kind: "error" | "guard" | "join" | "leave" | "reload";
  uid?: number;
  text: string;
}

export interface Timeline {
  room: string;
  kind: string;
  /** In Unix milliseconds. */
  startedAt: number;
  seconds: number;
  events: number;
  marks: Mark[];
  /** How many marks were left out. */
  moreMarks: number;
}

export interface ReplayLine {
  seconds: number;
  /** A level of the log, `print`, or the console's `input` and `result`. */
  kind: string;
  text: string;
}

export interface ReplayState {
  seconds: number;
  events: number;
  players: number[];
  entities: number;
  /** The latest of what the room has printed and logged up to here, and of what was typed here. */
  lines: ReplayLine[];
  /** Set if the replay can go no further. */
  ending: string | undefined;
  hasParted: boolean;
}

/** A `name` is that of a file in the folder of recordings. */
export interface ReplayApi {
  /** Reads the file anew, since its room may still be running. */
  openReplay(query: { name: string }): Timeline;
  /** Plays every event up to this time. With `isBefore`, the events at this very time are left to come. */
  seekReplay(query: { name: string; seconds: number; isBefore?: boolean }): ReplayState;
  /** Runs Lua in the room as it is now. The next seek undoes what that has changed. */
  runInReplay(query: { name: string; code: string }): ReplayState;
  /** Returns the address of the game's page, which shows what a player saw from this time on. */
  watchReplay(query: { name: string; uid: number; seconds: number }): { url: string };
}
