import { InputError } from "../../core/js/input-error.js";
import type { Script } from "../../script/script.js";
import type { HostFunction } from "../../vm/vm.js";
import { Entity } from "./entity.js";
import type { MoveResult, Point } from "./navigation/types.js";
import type { World } from "./world.js";
import { States } from "./states.js";

/** Stands for any entity that has been destroyed, as the target of a chase. */
const GONE = Object.assign(new Entity(0, "", undefined, undefined), { isGone: true });

/** The other side of src/services/world/lua/port.lua. */
export function worldPort(script: Script, world: World): Record<string, HostFunction> {
  const { vm, environment } = script;
  const states = new States(
    () => script.snapshot.protocol,
    environment.codec,
    environment.settings.limits,
    world.markChanged,
  );
  const removers = new Map<number, () => void>();
  let lastRemover = 0;

  const numberAt = (index: number): number => vm.numberAt(index)!;
  const textAt = (index: number): string | undefined => (vm.booleanAt(index) ? vm.textAt(index) : undefined);
  const pointAt = (at: number): Point => ({ x: numberAt(at), y: numberAt(at + 1), z: numberAt(at + 2) });
  const entityAt = (index: number): Entity => world.scene.bodies.get(numberAt(index)) ?? GONE;
  const returnPoint = (point: Point | undefined): number =>
    point === undefined ? 0 : script.returnFloats(point.x, point.y, point.z);
  const returnPoints = (points: Point[]): number =>
    script.returnValue(points.flatMap(({ x, y, z }) => [x, y, z]));
  const returnRemover = (remove: () => void): number => {
    removers.set(++lastRemover, remove);
    return script.returnValue(lastRemover);
  };

  const functions: Record<string, HostFunction> = {
    spawn() {
      const typeName = textAt(8);
      const state = typeName === undefined ? undefined : states.create(typeName);
      if (state !== undefined) states.decode(state, states.assign(state, script.messageAt(9)));
      const [heading, speed, owner] = [5, 6, 7].map((index) => vm.numberAt(index));
      const entity = world.spawn({ kind: vm.textAt(1), position: pointAt(2), heading, speed, owner, state });
      return (state === undefined ? script.returnValue(undefined) : 1) + script.returnValue(entity.id);
    },
    setState() {
      const state = entityAt(1).state!;
      const bytes = states.assign(state, 3);
      return vm.booleanAt(2) ? (states.decode(state, bytes), 1) : 0;
    },
    readState() {
      const state = entityAt(1).state!;
      states.decode(state, state.bytes());
      return 1;
    },
    destroy: () => (world.destroy(entityAt(1)), 0),
    position: () => returnPoint(entityAt(1)),
    heading: () => script.returnFloats(entityAt(1).heading),
    setPosition: () => (world.setPosition(entityAt(1), pointAt(2)), 0),
    teleport: () => (world.teleport(entityAt(1), pointAt(2)), 0),
    setHeading: () => (world.setHeading(entityAt(1), numberAt(2)), 0),
    setSpeed: () => (world.setSpeed(entityAt(1), numberAt(2)), 0),
    moveTo() {
      const handle = vm.numberAt(2);
      const onEnd = (result: MoveResult): void => script.call("onMoveEnded", handle, result);
      world.moveTo(entityAt(1), vm.numberAt(5) === undefined ? entityAt(4) : pointAt(4), {
        radius: vm.numberAt(3),
        onEnd: handle === undefined ? undefined : onEnd,
      });
      return 0;
    },
    stop: () => (world.stop(entityAt(1)), 0),
    isMoving: () => (entityAt(1).agent?.isMoving === true ? script.returnValue(true) : 0),
    pathOf: () => returnPoints(world.pathOf(entityAt(1))),
    within: () => script.returnValue(world.within(pointAt(3), numberAt(1), textAt(2)).map(({ id }) => id)),
    findPath() {
      const path = world.navigation.findPath(pointAt(1), pointAt(4));
      return returnPoints(path.status === "OffMesh" ? [] : path.points) + script.returnValue(path.status);
    },
    raycast: () => returnPoint(world.raycast(pointAt(1), pointAt(4))),
    nearestPoint: () => returnPoint(world.navigation.nearestPoint(pointAt(2), vm.numberAt(1))),
    randomPoint: () => returnPoint(world.randomPoint(pointAt(2), vm.numberAt(1))),
    addObstacle: () =>
      returnRemover(
        world.navigation.addObstacle({ heading: vm.numberAt(1), position: pointAt(2), size: pointAt(5) }),
      ),
    addLink: () =>
      returnRemover(world.navigation.addLink({ oneWay: vm.booleanAt(1), from: pointAt(2), to: pointAt(5) })),
    remove() {
      removers.get(numberAt(1))?.();
      removers.delete(numberAt(1));
      return 0;
    },
    triangles: () => script.returnValue([...world.navigation.triangles()]),
  };
  return Object.fromEntries(
    Object.entries(functions).map(([name, body]) => [name, returningMistakes(script, body)]),
  );
}

/** Lua raises the mistake itself, since only it can find the game's line. */
function returningMistakes(script: Script, body: HostFunction): HostFunction {
  return () => {
    try {
      return body();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return script.returnValue(false) + script.returnValue(error.message);
    }
  };
}
