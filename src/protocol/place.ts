import { InputError } from "../core/js/input-error.js";

export interface Place {
  /** Relative to the game's folder. */
  path: string;
  line: number;
}

export function where(place: Place): string {
  return `${place.path}:${place.line}`;
}

export function refuse(place: Place, message: string): never {
  throw new InputError(`${where(place)}: ${message}`);
}
