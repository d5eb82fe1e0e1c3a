// The calls that say who sees what, for Lua and TypeScript alike. A mistake throws, and changes nothing.

import { InputError } from "../../core/js/input-error.js";
import { checkPoint } from "./checks.js";
import type { Entity } from "./entity.js";
import type { Point } from "./navigation/types.js";
import { checkAlive, type World } from "./world.js";

export function setVisibleTo(world: World, entity: Entity, uids: Iterable<number> | undefined): void {
  checkAlive(entity);
  if (uids === undefined) return world.scene.setAudience(entity, undefined);
  if (typeof uids?.[Symbol.iterator] !== "function") throw new InputError("the UIDs must be a list");
  world.scene.setAudience(entity, new Set([...uids].map(checkUid)));
}

/** For an entity, `target` is its position, which stands in for it if no entity has `id` any more. */
export function setView(world: World, uid: number, target: Point | string | undefined, id?: number): boolean {
  const { scene } = world;
  checkUid(uid);
  if (target === undefined || target === "All" || target === "None") return scene.setFocus(uid, target);
  if (typeof target === "string")
    throw new InputError(`a view is an entity, a point, "All" or "None", not ${JSON.stringify(target)}`);
  const point = checkPoint(target, "the target");
  return scene.setFocus(uid, id === undefined ? point : (scene.bodies.get(id) ?? { ...point, isGone: true }));
}

export function describeMissingView(uid: number): string {
  return (
    `Player ${uid} sees no entities, because it has never owned one in a room where entities have owners. ` +
    `Spawn one with that Owner, or call DS.World:SetView(uid, view) with an entity, a point, "All" or "None".`
  );
}

function checkUid(uid: number): number {
  if (typeof uid !== "number" || (uid | 0) !== uid)
    throw new InputError(`${String(uid)} is not a player's UID`);
  return uid;
}
