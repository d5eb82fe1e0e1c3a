import { methodsOf } from "../../api/typescript-methods.js";
import { defineRoomService } from "../../server/room/context.js";
import { room as declaration } from "./declaration.js";
import { Entity } from "./entity.js";
import type { MoveResult, Obstacle, OffMeshLink, Path, Point } from "./navigation/types.js";
import { States } from "./states.js";
import { StateTypes } from "./state-types.js";
import { typedEntities } from "./typed-entities.js";
import { setView, setVisibleTo } from "./visibility.js";

/** Stands for any entity that has been destroyed. */
const GONE = Object.assign(new Entity(0, "", undefined, undefined), { isGone: true });

export const world = defineRoomService(
  declaration,
  (room) => {
    const { world: own } = room;
    const states = new States(room);
    const types = new StateTypes();
    const entity = (id: number): Entity => own.scene.bodies.get(id) ?? GONE;
    const move = (id: number, target: Point, radius?: number, onEnd?: (result: MoveResult) => void): void =>
      own.moveTo(entity(id), target, { radius, onEnd });
    room.hooks.onReload.push(() => room.runtime.emit("rereadStates"));
    room.hooks.onPlayerDropped.push((uid) => room.runtime.emit("destroyOwned", uid));
    return {
      findWithin: (point, radius, kind) => own.within(point, radius, kind).map(({ id }) => id),
      findPath(start: Point, goal: Point): Path & { points: Point[] } {
        return { points: [], ...own.navigation.findPath(start, goal) };
      },
      raycast: (start: Point, goal: Point) => own.raycast(start, goal),
      nearestPoint: (point: Point, distance?: number) => own.navigation.nearestPoint(point, distance),
      randomPoint: (point: Point, radius?: number) => own.randomPoint(point, radius),
      addObstacle: (obstacle: Obstacle) => own.navigation.addObstacle(obstacle),
      addLink: (link: OffMeshLink) => own.navigation.addLink(link),
      setVisibleTo: (id, uids) => setVisibleTo(own, entity(id), uids),
      focusView: (uid, name) => setView(own, uid, name),
      centreView: (uid, target, id) => setView(own, uid, target, id),
      triangles: () => own.navigation.triangles(),
      setPosition: (id, position) => own.setPosition(entity(id), position),
      setHeading: (id, heading) => own.setHeading(entity(id), heading),
      stop: (id) => own.stop(entity(id)),
      isMoving: (id) => own.isMoving(entity(id)),
      path: (id) => own.pathOf(entity(id)),
      teleport: (id, position) => own.teleport(entity(id), position),
      slide: (id, offset) => own.slide(entity(id), offset),

      addEntity: (options, launcher, message) =>
        own.spawn(
          { ...options, state: states.create(options.stateType, message, options.ownerOnly) },
          launcher === undefined ? undefined : entity(launcher),
        ).id,
      removeEntity: (id) => own.destroy(entity(id)),
      positionOf: entity,
      headingOf: (id) => entity(id).heading,
      changeSpeed: (id, speed) => own.setSpeed(entity(id), speed),
      changeRadius: (id, radius) => own.setRadius(entity(id), radius),
      pastPositionOf: (id, time) => own.tracer.positionAt(entity(id), time),
      firstHit(origin, direction, distance, viewer, ignored = []) {
        const hit = own.tracer.trace(origin, direction, distance, viewer, [...ignored]);
        return { ...hit, id: hit?.entity?.id };
      },
      readState(id) {
        const state = entity(id).state!;
        const { decoded, type } = states.read(state);
        return { decoded, typeId: types.idOf(type), freeBytes: states.freeBytes(state) };
      },
      assignState: (id, message) => states.assign(entity(id).state!, message),
      describeType: (typeId) => types.describe(typeId),
      checkField(typeId, index, depth, skippedSteps, message) {
        const type = types.withId(typeId);
        const field = index === undefined ? undefined : type.fields[index];
        return states.checkField(type, field, depth, skippedSteps, message);
      },
      measureState: (typeId, message) => states.measure(types.withId(typeId), message),
      requestEncoding: () => own.beforeNextSend(() => room.runtime.emit("encodeStates")),
      encodeField(id, typeId, index, message) {
        const [state, type] = [entity(id).state!, types.withId(typeId)];
        states.encodeField(state, type, type.fields[index], message);
        return states.freeBytes(state);
      },
      walk: move,
      chase: (id, target, radius, onEnd) => move(id, entity(target), radius, onEnd),
    };
  },
  (room, implement) => ({
    /** The room's entities and its level. Lengths are in metres, and Y is up. */
    world: { ...methodsOf(declaration, implement(room), "DS.World"), ...typedEntities(room) },
  }),
);
