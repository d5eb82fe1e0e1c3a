export interface Stamp {
  sent_at: number;
  padding: Uint8Array;
}

export interface Protocol {
  E_STAMP: { read: Stamp; write: Stamp };
}

/** In milliseconds. It differs between processes by a constant, which lateness leaves out. */
export function now(): number {
  return performance.timeOrigin + performance.now();
}
