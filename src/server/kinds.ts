import { InputError } from "../core/js/input-error.js";
import { didYouMean } from "../core/nearest.js";
import { INT32_MAX } from "../core/settings.js";
import type { Settings } from "../game/settings.js";
import type { RoomPlan } from "./cluster/store.js";

/** The name of a kind, and of the one room that is always open. */
export const MAIN = "main";

/** Marks the names that the server makes up. A client can join such a room, and never open one. */
export const MADE_UP = "~";

export const ROOM_NAME = /^\P{Cc}{1,128}$/u;

export type Kind = Settings["rooms"][string];

export function findKind({ rooms }: Settings, name: string): Kind | undefined {
  return Object.hasOwn(rooms, name) ? rooms[name] : undefined;
}

/** A service's one room has the name of its kind. */
export function isService(settings: Settings, name: string): boolean {
  return findKind(settings, name)?.service === true;
}

export function servicesOf(settings: Settings): string[] {
  return Object.keys(settings.rooms).filter((name) => isService(settings, name));
}

/** Such a room needs no player to start it or to keep it open. */
export function isAlwaysOpen(settings: Settings, name: string): boolean {
  return name === MAIN || isService(settings, name);
}

export function explainService(name: string): string {
  return `"${name}" is a service, which is one room and has no players`;
}

/** Throws unless this kind is a service. `what` is the thing that needs one. */
export function expectService(settings: Settings, kind: string, what: string): void {
  if (!isService(settings, kind))
    throw new InputError(
      `only a service can have ${what}, and the kind "${kind}" has no "service": true in tidewire.json`,
    );
}

export function explainUnknownKind({ rooms }: Settings, name: string): string {
  return `there is no kind of room ${JSON.stringify(name.slice(0, 64))}${didYouMean(name.slice(0, 64), Object.keys(rooms))}`;
}

export function planOf(name: string, { capacity = INT32_MAX, service }: Kind): RoomPlan {
  return { kind: name, capacity, isPrivate: service };
}

/** A name that nobody can guess. */
export function makeUpName(kind: string, randomText: (bits: number) => string): string {
  return kind + MADE_UP + randomText(93);
}
