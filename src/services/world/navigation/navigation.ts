import { InputError } from "../../../core/js/input-error.js";
import { carve } from "./carve.js";
import { checkHeading, checkNotNegative, checkPoint, checkRadius, checkSize } from "../checks.js";
import { Crowd } from "./crowd.js";
import { plain, pointsOf } from "./funnel.js";
import type { Mesh } from "./mesh.js";
import { plan, planRoute } from "./planning.js";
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
  Quarry,
  Ray,
} from "./types.js";
import { Walker } from "./walker.js";

/** A longer step is split, so that agents do not pass through each other; and cut short, so that it cannot stall the server. */
const LONGEST_SLICE_SECONDS = 0.075;
const LONGEST_STEP_SECONDS = 2;
/** In agents' radii. A little more than touching, which separation would never allow. */
const CHASE_RADII = 2.5;

export class RoomNavigation implements Navigation {
  private walkers: Walker[] = [];
  private readonly obstacles = new Set<Obstacle>();
  private readonly links = new Set<OffMeshLink>();
  private readonly crowd = new Crowd();
  private endings: (() => void)[] = [];
  /** None after a change, so that many changes cost one carving. */
  private carved: Mesh | undefined;
  private hasGoneWalkers = false;
  private isDisposed = false;

  constructor(private baked: Mesh) {}

  addAgent(position: Point, speed: number, heading = 0): Agent {
    const point = checkPoint(position, "the position");
    const walker = new Walker(point, checkNotNegative(speed, "the speed"), checkHeading(heading));
    this.place(walker, point);
    walker.hasMoved = false;
    this.walkers.push(walker);
    return walker;
  }

  removeAgent(agent: Walker): void {
    this.end(agent, "Aborted");
    agent.isGone = this.hasGoneWalkers = true;
  }

  setSpeed(agent: Walker, speed: number): void {
    agent.speed = checkNotNegative(speed, "the speed");
  }

  setHeading(agent: Walker, heading: number): void {
    agent.heading = checkHeading(heading);
    agent.hasMoved = true;
  }

  moveTo(agent: Walker, goal: Point, { radius = 0, onEnd }: MoveOptions = {}): void {
    this.begin(agent, checkPoint(goal, "the goal"), false, radius, onEnd);
  }

  chase(agent: Walker, quarry: Quarry, { radius, onEnd }: MoveOptions = {}): void {
    checkPoint(quarry, "the target");
    const touching = this.baked.size.agentRadius * CHASE_RADII;
    const least = quarry instanceof Walker ? touching : 0;
    this.begin(
      agent,
      quarry,
      true,
      Math.max(checkNotNegative(radius ?? touching, "the radius"), least),
      onEnd,
    );
  }

  stop(agent: Walker): void {
    this.end(agent, "Aborted");
  }

  teleport(agent: Walker, position: Point): void {
    const point = checkPoint(position, "the position");
    this.end(agent, "Aborted");
    this.place(agent, point);
  }

  pathOf(agent: Walker): Point[] {
    const { mesh } = this;
    const { move, landing } = agent;
    if (move === undefined || plan(agent, move, mesh, this.baked) !== undefined) return [];
    const points = pointsOf(mesh, landing ?? agent, move.route!);
    return landing === undefined ? points : [plain(agent), ...points];
  }

  step(seconds: number, onMoved?: (agent: Agent) => void): void {
    const total = Math.min(checkNotNegative(seconds, "the step"), LONGEST_STEP_SECONDS);
    if (this.hasGoneWalkers) this.walkers = this.walkers.filter(({ isGone }) => !isGone);
    this.hasGoneWalkers = false;
    const slices = Math.ceil(total / LONGEST_SLICE_SECONDS);
    for (let slice = 0; slice < slices; slice++) this.advance(total / slices);
    // What the callbacks end in turn waits for the next step, or two of them could keep this one going for ever.
    const { endings } = this;
    this.endings = [];
    for (const walker of this.walkers) {
      walker.hasJustEnded = false;
      if (!walker.hasMoved) continue;
      walker.hasMoved = false;
      onMoved?.(walker);
    }
    let told = 0;
    try {
      while (told < endings.length && !this.isDisposed) endings[told++]();
    } finally {
      if (told < endings.length) this.endings = [...endings.slice(told), ...this.endings];
    }
  }

  isBusy(): boolean {
    if (this.endings.length > 0) return true;
    return this.walkers.some(
      ({ move, landing, yieldSeconds }) => move !== undefined || landing !== undefined || yieldSeconds > 0,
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

  nearestPoint(point: Point, within = this.baked.reach): Point | undefined {
    const spot = this.mesh.nearest(checkPoint(point, "the point"), checkRadius(within));
    return spot && plain(spot);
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
        `the link's end at (${end.x}, ${end.y}, ${end.z}) is more than ${this.baked.reach} m from walkable ground`,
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
    this.carved = undefined;
  }

  dispose(): void {
    this.isDisposed = true;
    this.walkers = [];
    this.endings = [];
  }

  private get mesh(): Mesh {
    if (this.carved !== undefined) return this.carved;
    this.carved = carve(this.baked, this.obstacles, this.links);
    for (const walker of this.walkers) this.moveOntoMesh(walker, this.carved);
    return this.carved;
  }

  private add<Item>(items: Set<Item>, item: Item): () => void {
    items.add(item);
    this.carved = undefined;
    return () => {
      if (items.delete(item)) this.carved = undefined;
    };
  }

  private place(walker: Walker, point: Point): void {
    const spot = this.mesh.nearest(point);
    const { x, y, z } = spot ?? point;
    walker.polygon = spot?.polygon;
    walker.landing = undefined;
    walker.setPosition(x, y, z);
  }

  private moveOntoMesh(walker: Walker, mesh: Mesh): void {
    const spot = mesh.nearest(walker.landing ?? walker);
    walker.polygon = spot?.polygon;
    if (walker.move !== undefined) walker.move.route = undefined;
    if (spot === undefined) return;
    if (walker.landing === undefined) walker.setPosition(spot.x, spot.y, spot.z);
    else walker.landing = spot;
  }

  private begin(
    walker: Walker,
    target: Quarry,
    isChase: boolean,
    radius: number,
    onEnd: MoveOptions["onEnd"],
  ): void {
    checkNotNegative(radius, "the radius");
    // A script that repeats its order every tick must still get past those in the way.
    const { stalledSeconds } = walker;
    this.end(walker, "Aborted");
    walker.stalledSeconds = stalledSeconds;
    walker.move = {
      target,
      isChase,
      radius,
      onEnd,
      route: undefined,
      aim: target,
      goal: target,
      allowance: 0,
    };
    if (walker.isGone) this.end(walker, "Aborted");
  }

  private end(walker: Walker, result: MoveResult): void {
    const onEnd = walker.move?.onEnd;
    if (onEnd !== undefined) this.endings.push(() => onEnd(result));
    walker.move = undefined;
    walker.velocityX = walker.velocityZ = walker.stalledSeconds = walker.yieldSeconds = 0;
  }

  private advance(seconds: number): void {
    const { mesh, walkers, crowd } = this;
    crowd.survey(walkers, mesh);
    for (let index = 0; index < walkers.length; index++) {
      const walker = walkers[index];
      if (walker.yieldSeconds > 0) walker.yieldSeconds -= seconds;
      if (walker.move !== undefined) {
        const result = this.pursue(walker, index, seconds);
        if (result === undefined) continue;
        this.end(walker, result);
        walker.hasJustEnded = true;
      } else if (walker.landing !== undefined) crossLink(walker, seconds);
    }
    crowd.separate(mesh);
  }

  private pursue(walker: Walker, index: number, seconds: number): MoveResult | undefined {
    const { mesh } = this;
    const move = walker.move!;
    const early = plan(walker, move, mesh, this.baked) ?? arrivalOf(walker, move, mesh);
    if (early !== undefined) return early;
    if (walker.landing === undefined) walk(walker, index, mesh, this.crowd, seconds);
    else crossLink(walker, seconds);
    return arrivalOf(walker, move, mesh) ?? (isBlocked(walker, move, mesh, seconds) ? "Blocked" : undefined);
  }
}
