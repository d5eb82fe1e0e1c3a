import type { Point } from "../../../core/navigation/polygon.js";
import type { NavMesh } from "./mesh.js";

export type { Point };

export type MoveResult = "Arrived" | "Unreachable" | "OffMesh" | "Blocked" | "Aborted" | "TargetGone";

/** A partial path ends at the closest point that can be reached. */
export type Path = { status: "Complete" | "Partial"; points: Point[] } | { status: "OffMesh" };

/** A walk in a straight line. `point` is where it ends. */
export type Ray = { status: "Clear" | "Hit"; point: Point } | { status: "OffMesh" };

/** An upright box. `position` is the middle of its underside, and `heading` turns it as it does an agent. */
export interface Obstacle {
  readonly position: Point;
  readonly size: Point;
  readonly heading?: number;
}

/** A jump or a ladder, which agents cross in a straight line at their own speed. */
export interface OffMeshLink {
  readonly from: Point;
  readonly to: Point;
  readonly oneWay?: boolean;
}

/**
 * A baked navmesh, which rooms share. A room opens the one that the settings name for its kind,
 * and calls `switchLevel` when a reload brings a game with another.
 */
export interface Level {
  open(): Navigation;
}

/** A character, as navigation knows it. Its fields change in `step` and `teleport`. */
export interface Agent extends Point {
  /** Radians about Y, from -π to π: 0 faces +Z, and π/2 faces +X. */
  readonly heading: number;
  /** Metres a second. */
  readonly speed: number;
  readonly isMoving: boolean;
}

export interface MoveOptions {
  /**
   * The move arrives within this many metres of its target. The default is 0 for `moveTo`, and 2.5 agent radii for `chase`.
   * A chase of another agent never uses less than that default.
   */
  readonly radius?: number;
  /** Called exactly once, at the end of a later `step`. It may call anything but `step`. */
  readonly onEnd?: (result: MoveResult) => void;
}

/** Something to chase. It is read at each step, so an `Agent` will do, or any object that keeps its fields current. */
export interface ChaseTarget extends Point {
  /** Once true, the chase ends in "TargetGone". */
  readonly isGone?: boolean;
}

/** One room's agents, obstacles and links. */
export interface Navigation {
  /** What can be walked on now. */
  readonly mesh: NavMesh;
  /** Puts the agent on the nearest walkable point. If none is near, the agent stays where it is, and its moves end in "OffMesh". */
  addAgent(position: Point, speed: number, heading?: number): Agent;
  /** The agent's move ends in "Aborted", and chases of the agent end in "TargetGone". */
  removeAgent(agent: Agent): void;
  setSpeed(agent: Agent, speed: number): void;
  setHeading(agent: Agent, heading: number): void;
  /** Any earlier move ends in "Aborted", as it does with `chase`, `stop` and `teleport`. */
  moveTo(agent: Agent, goal: Point, options?: MoveOptions): void;
  chase(agent: Agent, target: ChaseTarget, options?: MoveOptions): void;
  stop(agent: Agent): void;
  teleport(agent: Agent, position: Point): void;
  /** The path from the agent to its goal. It is empty when the agent is not moving. */
  pathOf(agent: Agent): Point[];

  /** Moves the agents, calls `onMoved` for each that has moved or turned, and then the `onEnd` of each move that has ended. */
  step(seconds: number, onMoved?: (agent: Agent) => void): void;

  /** Whether a step would move or end anything. */
  isBusy(): boolean;
  findPath(from: Point, to: Point): Path;
  raycast(from: Point, to: Point): Ray;
  /** How far a ray goes until it meets a triangle of the level or an obstacle. Infinite if it meets none within `most`. */
  trace(origin: Point, unitDirection: Point, most: number): number;
  nearestPoint(point: Point, within?: number): Point | undefined;
  /** A point that can be walked to from `from`, at most `radius` away. `random` gives numbers from 0 up to 1. */
  randomPoint(random: () => number, from: Point, radius?: number): Point | undefined;

  /** An obstacle or a link takes effect at once. Both methods return the function that removes it. */
  addObstacle(obstacle: Obstacle): () => void;
  /** Throws if an end is far from the mesh. */
  addLink(link: OffMeshLink): () => void;

  /** What can be walked on now, as nine numbers for each triangle. */
  triangles(): Float32Array;

  /** Keeps the agents, their moves, the obstacles and the links. */
  switchLevel(level: Level): void;
  /** Moves that are under way end without calling their `onEnd`. */
  dispose(): void;
}
