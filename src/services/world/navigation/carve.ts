import { subtract, type Vertices } from "./clip.js";
import { Grid } from "./grid.js";
import { type AgentSize, NavMesh } from "./mesh.js";
import { type MeshPoint, Outline, Polygon, type Portal } from "../../../core/navigation/polygon.js";
import type { OffMeshLink, Obstacle, Point } from "./types.js";

/** An obstacle counts as this much lower, so that a wall which ends at the floor above does not cut that floor too. */
const TOP_MARGIN = 0.01;

/** An obstacle's outline, grown by the agents' radius as the level's own walls are. */
class Footprint extends Outline {
  /** Ground between these two heights is cut. */
  private readonly low: number;
  private readonly high: number;

  constructor({ position, size, heading = 0 }: Obstacle, { agentRadius, agentHeight }: AgentSize) {
    const [sin, cos] = [Math.sin(heading), Math.cos(heading)];
    const [x, z] = [size.x / 2 + agentRadius, size.z / 2 + agentRadius];
    const vertex = (side: number, ahead: number): number[] => [
      position.x + side * cos + ahead * sin,
      position.z - side * sin + ahead * cos,
    ];
    super([vertex(-x, -z), vertex(x, -z), vertex(x, z), vertex(-x, z)].flat());
    this.low = position.y - agentHeight;
    this.high = position.y + size.y - TOP_MARGIN;
  }

  blocks(ground: Polygon, overlap: Vertices): boolean {
    const heights = overlap.flatMap((x, at) => (at % 2 === 0 ? [ground.heightAt(x, overlap[at + 1])] : []));
    return Math.min(...heights) < this.high && Math.max(...heights) > this.low;
  }
}

/** One direction of a link, and the polygon that it starts from. */
interface LinkPortal {
  readonly from: Polygon;
  readonly portal: Portal;
}

/** What one `Carving.update` has done to the mesh. */
export interface MeshChanges {
  readonly removedIds: Set<number>;
  readonly removedLinks: Set<Portal>;
  /** Whether there may now be shorter paths, because an obstacle has gone or a link has come. */
  hasOpened: boolean;
}

/**
 * One room's navmesh: the baked mesh, less the obstacles and with the links. A change cuts again only the baked polygons
 * that it touches, and the pieces that come out as they were keep their ids and portals.
 */
export class Carving {
  readonly mesh: NavMesh;
  private readonly polygons: Polygon[];
  private readonly pieces = new Map<Polygon, Polygon[]>();
  private readonly freeIds: number[] = [];
  private readonly footprints = new Map<Obstacle, Footprint>();
  private readonly footprintsByPolygon = new Map<Polygon, Set<Footprint>>();
  /** A link has no portals while an obstacle covers one of its ends. */
  private readonly linkPortals = new Map<OffMeshLink, LinkPortal[]>();

  constructor(private readonly baked: NavMesh) {
    this.polygons = [...baked.polygons];
    this.mesh = new NavMesh(baked.size, this.polygons, baked.grid, this.pieces);
  }

  /** Makes the mesh have exactly these obstacles and links. */
  update(obstacles: ReadonlySet<Obstacle>, links: ReadonlySet<OffMeshLink>): MeshChanges {
    const changes: MeshChanges = { removedIds: new Set(), removedLinks: new Set(), hasOpened: false };
    const added = new Set<Polygon>();
    const recut = [...this.updateFootprints(obstacles, changes)].filter((polygon) =>
      this.cut(polygon, added, changes.removedIds),
    );
    for (const polygon of recut) this.reconnect(polygon, added, changes.removedIds);
    this.updateLinks(links, changes);
    for (const id of changes.removedIds) this.freeIds.push(id);
    this.mesh.version++;
    return changes;
  }

  /** Returns the baked polygons under the obstacles that have come or gone. */
  private updateFootprints(obstacles: ReadonlySet<Obstacle>, changes: MeshChanges): Set<Polygon> {
    const { baked, footprints, footprintsByPolygon } = this;
    const touched = new Set<Polygon>();
    for (const [obstacle, footprint] of footprints) {
      if (obstacles.has(obstacle)) continue;
      footprints.delete(obstacle);
      changes.hasOpened = true;
      for (const polygon of baked.grid.near(footprint)) {
        footprintsByPolygon.get(polygon)!.delete(footprint);
        touched.add(polygon);
      }
    }
    for (const obstacle of obstacles) {
      if (footprints.has(obstacle)) continue;
      const footprint = new Footprint(obstacle, baked.size);
      footprints.set(obstacle, footprint);
      for (const polygon of baked.grid.near(footprint)) {
        footprintsByPolygon.set(polygon, (footprintsByPolygon.get(polygon) ?? new Set()).add(footprint));
        touched.add(polygon);
      }
    }
    return touched;
  }

  /** This room's pieces of a baked polygon. Every room shares the baked one, so it is copied before its portals change. */
  private piecesOf(polygon: Polygon): Polygon[] {
    let pieces = this.pieces.get(polygon);
    if (pieces === undefined) {
      const copy = new Polygon(polygon.id, polygon.vertices, polygon.surface);
      copy.portals = [...polygon.portals];
      this.polygons[copy.id] = copy;
      this.pieces.set(polygon, (pieces = [copy]));
    }
    return pieces;
  }

  /** Cuts a baked polygon's obstacles out of it, and returns whether its pieces have changed. */
  private cut(polygon: Polygon, added: Set<Polygon>, removedIds: Set<number>): boolean {
    const addedBefore = added.size;
    const footprints = [...this.footprintsByPolygon.get(polygon)!];
    const shapes = subtract(polygon.vertices, footprints, (footprint, overlap) =>
      footprint.blocks(polygon, overlap),
    );
    const unmatched = new Map(this.piecesOf(polygon).map((piece) => [piece.vertices.join(), piece]));
    const pieces = shapes.map((shape) => {
      const key = shape.join();
      const same = unmatched.get(key);
      unmatched.delete(key);
      if (same !== undefined) return same;
      const piece = new Polygon(this.freeIds.pop() ?? this.polygons.length, shape, polygon.surface);
      this.polygons[piece.id] = piece;
      added.add(piece);
      return piece;
    });
    this.pieces.set(polygon, pieces);
    for (const { id } of unmatched.values()) removedIds.add(id);
    return unmatched.size > 0 || added.size > addedBefore;
  }

  /** Mends the portals within a baked polygon that has been cut again, and those between it and its neighbours. */
  private reconnect(polygon: Polygon, added: ReadonlySet<Polygon>, removedIds: ReadonlySet<number>): void {
    const { polygons, floorTolerance } = this.baked;
    const own = this.piecesOf(polygon);
    const neighbours = [...new Set(polygon.portals.map(({ to }) => polygons[to]))]
      .flatMap((neighbour) => this.piecesOf(neighbour))
      .filter((piece) => piece.touches(polygon));
    const around = [...own, ...neighbours];
    for (const piece of around) piece.portals = piece.portals.filter(({ to }) => !removedIds.has(to));
    if (own.length === 0) return;
    const grid = new Grid(around);
    for (const piece of own) {
      if (!added.has(piece)) continue;
      for (const other of grid.near(piece)) {
        if (other === piece) continue;
        piece.connectTo(other, floorTolerance);
        if (!added.has(other)) other.connectTo(piece, floorTolerance);
      }
    }
  }

  private updateLinks(links: ReadonlySet<OffMeshLink>, changes: MeshChanges): void {
    const { removedIds, removedLinks } = changes;
    for (const [link, portals] of this.linkPortals) {
      const hasLostEnd = portals.some(
        ({ from, portal }) => removedIds.has(from.id) || removedIds.has(portal.to),
      );
      if (links.has(link) && portals.length > 0 && !hasLostEnd) continue;
      this.linkPortals.delete(link);
      for (const { from, portal } of portals) {
        from.portals = from.portals.filter((other) => other !== portal);
        removedLinks.add(portal);
      }
    }
    for (const link of links) {
      if (this.linkPortals.has(link)) continue;
      const [from, to] = [this.locate(link.from), this.locate(link.to)];
      const portals = from === undefined || to === undefined ? [] : [addLinkPortal(from, to)];
      if (portals.length > 0 && link.oneWay !== true) portals.push(addLinkPortal(to!, from!));
      if (portals.length > 0) changes.hasOpened = true;
      this.linkPortals.set(link, portals);
    }
  }

  /** The point of this room's own polygons where a link ends. It is undefined if an obstacle covers the end. */
  private locate(end: Point): MeshPoint | undefined {
    const ground = this.baked.nearest(end);
    // An end that an obstacle covers must not slip to the obstacle's other side.
    const point = ground && this.mesh.nearest(ground, TOP_MARGIN);
    if (point === undefined || point.polygon !== this.baked.polygons[point.polygon.id]) return point;
    return { ...point, polygon: this.piecesOf(point.polygon)[0] };
  }
}

function addLinkPortal(from: MeshPoint, to: MeshPoint): LinkPortal {
  const { x, z, polygon } = from;
  const portal = { to: to.polygon.id, rightX: x, rightZ: z, leftX: x, leftZ: z, link: { from, to } };
  polygon.portals.push(portal);
  return { from: polygon, portal };
}
