import { InputError } from "../../../core/js/input-error.js";
import { Carving } from "./carve.js";
import { checkHeading, checkNotNegative, checkPoint, checkRadius, checkSize } from "../checks.js";
import { distanceToBox } from "../trace/shapes.js";
import type { TriangleTree } from "../trace/triangle-tree.js";
import { Crowd } from "./crowd.js";
import { toPoint, pointsOf } from "./funnel.js";
import type { NavMesh } from "./mesh.js";
import { plan, planRoute } from "./planning.js";
import type { Portal } from "../../../core/navigation/polygon.js";
import { ReplanQueue } from "./replan-queue.js";
import { randomPoint, raycast, trianglesOf } from "./queries.js";
import { arrivalOf, crossLink, isBlocked, walk } from "./steering.js";
import type {
  Agent,
  Level,
  OffMeshLink,
  MoveOptions,
  MoveResult,
  Navigation,
  Obstacle,
  Path,
  Point,
  ChaseTarget,
  Ray,
} from "./types.js";
import { CrowdAgent } from "./agent.js";

/** A longer step is split into slices, so that agents do not pass through each other. */
const LONGEST_SLICE_SECONDS = 0.075;
/** A longer step is cut to this length, so that it cannot stall the server. */
const LONGEST_STEP_SECONDS = 2;
/** A chase arrives at this many agent radii. Two agents touch at 2, but the crowd keeps them from coming that close. */
const CHASE_RADII = 2.5;

export class RoomNavigation implements Navigation {
  private agents: CrowdAgent[] = [];
  private readonly obstacles = new Set<Obstacle>();
  private readonly links = new Set<OffMeshLink>();
  private readonly crowd = new Crowd();
  private endCallbacks: (() => void)[] = [];
  private readonly replans = new ReplanQueue();
  /** Undefined until the room first changes its mesh. */
  private carving: Carving | undefined;
  /** Changes wait for the next use of the mesh, so that many are carved together. */
  private hasChanged = false;
  private hasRemovedAgents = false;
  private isDisposed = false;

  constructor(
    private baked: NavMesh,
    private tree?: TriangleTree,
  ) {}

  addAgent(position: Point, speed: number, heading = 0): Agent {
    const point = checkPoint(position, "the position");
    const agent = new CrowdAgent(point, checkNotNegative(speed, "the speed"), checkHeading(heading));
    this.place(agent, point);
    agent.hasMoved = false;
    this.agents.push(agent);
    return agent;
  }

  removeAgent(agent: CrowdAgent): void {
    this.end(agent, "Aborted");
    agent.isGone = this.hasRemovedAgents = true;
  }

  setSpeed(agent: CrowdAgent, speed: number): void {
    agent.speed = checkNotNegative(speed, "the speed");
  }

  setHeading(agent: CrowdAgent, heading: number): void {
    agent.heading = checkHeading(heading);
    agent.hasMoved = true;
  }

  moveTo(agent: CrowdAgent, goal: Point, { radius = 0, onEnd }: MoveOptions = {}): void {
    this.begin(agent, checkPoint(goal, "the goal"), false, radius, onEnd);
  }

  chase(agent: CrowdAgent, target: ChaseTarget, { radius, onEnd }: MoveOptions = {}): void {
    checkPoint(target, "the target");
    const touching = this.baked.size.agentRadius * CHASE_RADII;
    const least = target instanceof CrowdAgent ? touching : 0;
    this.begin(
      agent,
      target,
      true,
      Math.max(checkNotNegative(radius ?? touching, "the radius"), least),
      onEnd,
    );
  }

  stop(agent: CrowdAgent): void {
    this.end(agent, "Aborted");
  }

  teleport(agent: CrowdAgent, position: Point): void {
    const point = checkPoint(position, "the position");
    this.end(agent, "Aborted");
    this.place(agent, point);
  }

  pathOf(agent: CrowdAgent): Point[] {
    const { mesh } = this;
    const { move, linkEnd } = agent;
    if (move === undefined) return [];
    if (this.replans.delete(move)) move.route = undefined;
    if (plan(agent, move, mesh, this.baked) !== undefined) return [];
    const points = pointsOf(mesh, agent.routeStart!, move.route!);
    return linkEnd === undefined ? points : [toPoint(agent), ...points];
  }

  step(seconds: number, onMoved?: (agent: Agent) => void): void {
    const total = Math.min(checkNotNegative(seconds, "the step"), LONGEST_STEP_SECONDS);
    if (this.hasRemovedAgents) this.agents = this.agents.filter(({ isGone }) => !isGone);
    this.hasRemovedAgents = false;
    const slices = Math.ceil(total / LONGEST_SLICE_SECONDS);
    this.replans.planSome(this.mesh, this.baked);
    for (let slice = 0; slice < slices; slice++) this.advance(total / slices);
    // Moves that these callbacks end are reported by the next step. Otherwise two callbacks could restart each other for ever.
    const { endCallbacks } = this;
    this.endCallbacks = [];
    for (const agent of this.agents) {
      agent.hasJustEnded = false;
      if (!agent.hasMoved) continue;
      agent.hasMoved = false;
      onMoved?.(agent);
    }
    let called = 0;
    try {
      while (called < endCallbacks.length && !this.isDisposed) endCallbacks[called++]();
    } finally {
      if (called < endCallbacks.length)
        this.endCallbacks = [...endCallbacks.slice(called), ...this.endCallbacks];
    }
  }

  isBusy(): boolean {
    if (this.endCallbacks.length > 0) return true;
    return this.agents.some(
      ({ move, linkEnd, yieldSeconds }) => move !== undefined || linkEnd !== undefined || yieldSeconds > 0,
    );
  }

  findPath(from: Point, to: Point): Path {
    const { mesh } = this;
    const target = checkPoint(to, "the goal");
    const start = mesh.nearest(checkPoint(from, "the start"));
    const route = start && planRoute(mesh, this.baked, start, target)?.route;
    if (start === undefined || route === undefined) return { status: "OffMesh" };
    return { status: route.isComplete ? "Complete" : "Partial", points: pointsOf(mesh, start, route) };
  }

  raycast(from: Point, to: Point): Ray {
    const end = checkPoint(to, "the end");
    const start = this.mesh.nearest(checkPoint(from, "the start"));
    return start === undefined ? { status: "OffMesh" } : raycast(this.mesh, start, end);
  }

  trace(origin: Point, unitDirection: Point, most: number): number {
    let nearest = this.tree?.trace(origin, unitDirection, most) ?? Infinity;
    for (const box of this.obstacles) nearest = Math.min(nearest, distanceToBox(origin, unitDirection, box));
    return nearest <= most ? nearest : Infinity;
  }

  nearestPoint(point: Point, within = this.baked.snapDistance): Point | undefined {
    const spot = this.mesh.nearest(checkPoint(point, "the point"), checkRadius(within));
    return spot && toPoint(spot);
  }

  randomPoint(random: () => number, from: Point, radius = Infinity): Point | undefined {
    checkRadius(radius);
    const start = this.mesh.nearest(checkPoint(from, "the point"));
    return start && randomPoint(this.mesh, random, start, radius);
  }

  addObstacle({ position, size, heading = 0 }: Obstacle): () => void {
    return this.add(this.obstacles, {
      position: checkPoint(position, "the position"),
      size: checkSize(size),
      heading: checkHeading(heading),
    });
  }

  addLink({ from, to, oneWay }: OffMeshLink): () => void {
    const link = { from: checkPoint(from, "the start"), to: checkPoint(to, "the end"), oneWay };
    for (const end of [link.from, link.to]) {
      if (this.baked.nearest(end) !== undefined) continue;
      throw new InputError(
        `the link's end at (${end.x}, ${end.y}, ${end.z}) is more than ${this.baked.snapDistance} m from walkable ground`,
      );
    }
    return this.add(this.links, link);
  }

  triangles(): Float32Array {
    return trianglesOf(this.mesh);
  }

  switchLevel(level: Level): void {
    const other = level.open();
    if (!(other instanceof RoomNavigation)) throw new TypeError("the level is not from createLevel");
    this.baked = other.baked;
    this.tree = other.tree;
    this.carving = undefined;
    this.hasChanged = true;
    for (const agent of this.agents) agent.polygon = undefined;
  }

  dispose(): void {
    this.isDisposed = true;
    this.agents = [];
    this.endCallbacks = [];
  }

  get mesh(): NavMesh {
    if (this.hasChanged) this.applyChanges();
    return this.carving?.mesh ?? this.baked;
  }

  private add<Item>(items: Set<Item>, item: Item): () => void {
    items.add(item);
    this.hasChanged = true;
    return () => {
      if (items.delete(item)) this.hasChanged = true;
    };
  }

  /** Carves the mesh, and mends the agents that stood on, or were to walk through, what has changed. */
  private applyChanges(): void {
    this.hasChanged = false;
    this.carving ??= new Carving(this.baked);
    const { mesh } = this.carving;
    const { removedIds, removedLinks, hasOpened } = this.carving.update(this.obstacles, this.links);
    const isBroken = (portal: Portal): boolean => removedIds.has(portal.to) || removedLinks.has(portal);
    for (const agent of this.agents) {
      const { polygon, move } = agent;
      const hasLostPolygon = polygon === undefined || removedIds.has(polygon.id);
      if (hasLostPolygon) this.moveOntoMesh(agent, mesh);
      // The room may have made its own copy of the polygon.
      else agent.polygon = mesh.polygons[polygon.id];
      if (move?.route === undefined) continue;
      if (hasLostPolygon || move.route.corridor.some(isBroken)) this.replans.addBroken(agent, move);
      else if (hasOpened) this.replans.addOutdated(agent, move);
    }
  }

  private place(agent: CrowdAgent, point: Point): void {
    const spot = this.mesh.nearest(point);
    const { x, y, z } = spot ?? point;
    agent.polygon = spot?.polygon;
    agent.linkEnd = undefined;
    agent.setPosition(x, y, z);
  }

  private moveOntoMesh(agent: CrowdAgent, mesh: NavMesh): void {
    const spot = mesh.nearest(agent.linkEnd ?? agent);
    agent.polygon = spot?.polygon;
    if (spot === undefined) return;
    if (agent.linkEnd === undefined) agent.setPosition(spot.x, spot.y, spot.z);
    else agent.linkEnd = spot;
  }

  private begin(
    agent: CrowdAgent,
    target: ChaseTarget,
    isChase: boolean,
    radius: number,
    onEnd: MoveOptions["onEnd"],
  ): void {
    checkNotNegative(radius, "the radius");
    // The stalled time carries over, so that an agent that gets a new move every tick still pushes past agents in its way.
    const { stalledSeconds } = agent;
    this.end(agent, "Aborted");
    agent.stalledSeconds = stalledSeconds;
    agent.move = {
      target,
      isChase,
      radius,
      onEnd,
      route: undefined,
      targetPosition: target,
      goal: target,
      distanceBudget: 0,
    };
    if (agent.isGone) this.end(agent, "Aborted");
  }

  private end(agent: CrowdAgent, result: MoveResult): void {
    const onEnd = agent.move?.onEnd;
    if (onEnd !== undefined) this.endCallbacks.push(() => onEnd(result));
    if (agent.move !== undefined) this.replans.delete(agent.move);
    agent.move = undefined;
    agent.velocityX = agent.velocityZ = agent.stalledSeconds = agent.yieldSeconds = 0;
  }

  private advance(seconds: number): void {
    const { mesh, agents, crowd } = this;
    crowd.findNeighbours(agents, mesh);
    for (let index = 0; index < agents.length; index++) {
      const agent = agents[index];
      if (agent.yieldSeconds > 0) agent.yieldSeconds -= seconds;
      if (agent.move !== undefined) {
        const result = this.advanceMove(agent, index, seconds);
        if (result === undefined) continue;
        this.end(agent, result);
        agent.hasJustEnded = true;
      } else if (agent.linkEnd !== undefined) crossLink(agent, seconds);
    }
    crowd.separate(mesh);
  }

  private advanceMove(agent: CrowdAgent, index: number, seconds: number): MoveResult | undefined {
    const { mesh } = this;
    const move = agent.move!;
    if (move.route === undefined && this.replans.has(move)) {
      if (agent.linkEnd !== undefined) crossLink(agent, seconds);
      agent.velocityX = agent.velocityZ = 0;
      return undefined;
    }
    let result = plan(agent, move, mesh, this.baked) ?? arrivalOf(agent, move, mesh);
    if (result === undefined) {
      if (agent.linkEnd === undefined) walk(agent, index, mesh, this.crowd, seconds);
      else crossLink(agent, seconds);
      result =
        arrivalOf(agent, move, mesh) ?? (isBlocked(agent, move, mesh, seconds) ? "Blocked" : undefined);
    }
    if (result !== "Unreachable" || !this.replans.has(move)) return result;
    // A way may have opened since this route was planned.
    this.replans.addBroken(agent, move);
    return undefined;
  }
}
