/** What a room that the matchmaker has made knows of its match. */
export interface Match {
  /** The UIDs of each team, with those who have left and have not been replaced. */
  teams: number[][];
  /** As JSON. */
  tags: string;
  /** The mean of its first players'. */
  rating: number;
  /** The latest players whose seats have gone to others. */
  replaced: number[];
}

/** What a room gets from the script that created it, or from the process that ran it last. */
export interface Handoff {
  /** The UIDs that seats are kept for. */
  seats: number[];
  /** Set if the room is locked: those who may still come in. */
  members?: number[];
  /** Those whose seats do not count against the capacity. */
  spectators?: number[];
  match?: Match;
  saved?: Uint8Array;
}

export function writeHandoff({ saved, ...rest }: Handoff): string {
  return JSON.stringify({ ...rest, saved: saved && Buffer.from(saved).toString("base64") });
}

export function readHandoff(text: string): Handoff {
  const { saved, ...rest } = JSON.parse(text) as Omit<Handoff, "saved"> & { saved?: string };
  return { ...rest, saved: saved === undefined ? undefined : Buffer.from(saved, "base64") };
}
