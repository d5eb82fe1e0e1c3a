import { z } from "zod";
import { InputError } from "../../core/js/input-error.js";
import type { Store } from "../../services/store/store.js";
import type { Rooms } from "../rooms.js";
import type { ClusterView } from "./cluster-view.js";
import type { Route } from "./route.js";

/** What a route of the admin API can use. */
export interface AdminContext {
  /** The game's folder. */
  readonly folder: string;
  readonly recordingsFolder: string;
  /** This process. */
  readonly rooms: Rooms;
  readonly cluster: ClusterView;
  /** The names of all the routes that this server has. */
  readonly routeNames: string[];
}

export type AdminRoute = Route<AdminContext>;

export function route<Input extends z.ZodType, Result>(
  definition: Route<AdminContext, Input, Result>,
): Route<AdminContext, Input, Result> {
  return definition;
}

export const uidInput = z.int32();

/** Both databases can hold this text as it is. */
export function textInput(most: number): z.ZodString {
  return z
    .string()
    .max(most)
    .refine((text) => text.isWellFormed() && !text.includes("\0"), "Use valid Unicode without a zero byte");
}

/** The store, for something that must be kept in it. */
export function requireStore({ rooms: { store } }: AdminContext): Store {
  if (store.options.refusal !== undefined)
    throw new InputError(`This is kept in the store, and ${store.options.refusal}.`);
  return store;
}
