export interface Limits {
  /** Bytes in one message from a client. */
  upBytes: number;
  /** Sub-messages in one message from a client: an empty one is two bytes, but a whole table once decoded. */
  upNested: number;
  /** Bytes in one message from the server. */
  downBytes: number;
  /** Levels of sub-messages below a message. */
  depth: number;
  /** Messages of one player that wait, on either end. */
  waitingMessages: number;
  /** The bytes of those messages. */
  waitingBytes: number;
  /** Bytes that an end has sent and the other has not received. */
  unsentBytes: number;
}

/** What both managers need to know. Durations are in seconds. */
export interface MessagingSettings {
  requestWarnAfter: number;
  requestTimeout: number;
  /** Requests that a client has on the way at once; 0 for any number. */
  maxInFlight: number;
  unknownKeys: "error" | "warn";
  limits: Limits;
}

/** What one script may use, where tidewire runs it. */
export interface Guards {
  /** Of running without waiting. */
  runSeconds: number;
  /** The same for the start, and for a reload. */
  startSeconds: number;
  memoryBytes: number;
  /** Timers that are set at once. */
  timers: number;
}

/** All that a client is told. */
export interface ClientSettings extends MessagingSettings {
  autoJoin: boolean;
  connectTimeout: number;
  tickRate: number;
  guards: Guards;
}

export const DEFAULT_SETTINGS: ClientSettings = {
  autoJoin: true,
  connectTimeout: 10,
  tickRate: 20,
  requestWarnAfter: 3,
  requestTimeout: 10,
  maxInFlight: 0,
  unknownKeys: "error",
  limits: {
    upBytes: 256 * 1024,
    upNested: 20_000,
    downBytes: 1024 * 1024,
    depth: 100,
    waitingMessages: 65_536,
    waitingBytes: 32 * 1024 * 1024,
    unsentBytes: 32 * 1024 * 1024,
  },
  guards: { runSeconds: 0.3, startSeconds: 5, memoryBytes: 256 * 1024 * 1024, timers: 50_000 },
};

export const DEFAULT_PORT = 7777;

/** The highest `limits.depth`: the codec recurses, and a stack holds this much. */
export const MOST_DEPTH = 1000;

export const INT32_MAX = 2147483647;
export const INT32_MIN = -2147483648;
