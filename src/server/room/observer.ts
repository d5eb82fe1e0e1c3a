import type { ToClient } from "../../core/rpc/calls.js";
import type { RoomEvent } from "./events.js";

/** Sees one room's boundary, for the inspector, the metrics and tests. Nothing is measured that none of them asks for. */
export interface RoomObserver {
  /** Comes before the room handles the event. */
  onEvent?: (event: RoomEvent) => void;
  /** A Lua room has made a declared call, named as in `world.teleport`. With a `problem`, the call raises that. */
  onCall?: (name: string, args: unknown[], result: unknown, problem?: string) => void;
  /** The runtime has its globals, and none of the game's code has run yet. */
  onRuntime?: () => void;
  /** A handler or an event's callback has run until its end or its first wait. Only a handler has a `place`. */
  onRun?: (name: string, milliseconds: number, place?: string) => void;
  /** The guard has cut the script short during the present event, at a point that a clock may have chosen. */
  onGuard?: (outcome: "interrupted" | "halted", report: string) => void;
  onTick?: (milliseconds: number) => void;
  /** Returns what the room's replies and pushes to a player go through. */
  tap?: (uid: number, peer: ToClient<Uint8Array>) => ToClient<Uint8Array>;
  onClosed?: () => void;
}

const LISTENERS = ["onEvent", "onCall", "onRuntime", "onRun", "onGuard", "onTick", "onClosed"] as const;

/** One observer that stands for all of these. */
export function combineObservers(observers: RoomObserver[]): RoomObserver {
  if (observers.length <= 1) return observers[0] ?? {};
  const combined: RoomObserver = {
    tap: (uid, peer) => observers.reduce((inner, observer) => observer.tap?.(uid, inner) ?? inner, peer),
  };
  for (const name of LISTENERS) {
    const listeners = observers.flatMap((observer) => observer[name] ?? []) as ((
      ...args: unknown[]
    ) => void)[];
    if (listeners.length > 0)
      combined[name] = (...args: unknown[]) => listeners.forEach((listener) => listener(...args));
  }
  return combined;
}
