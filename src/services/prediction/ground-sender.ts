import type { Writer } from "../../core/codec/adapter.js";
import { length, type Point, type Polygon, type Portal } from "../../core/navigation/polygon.js";
import type { Surface } from "../../core/navigation/surface.js";
import type { NavMesh } from "../world/navigation/mesh.js";
import { GroundEntry } from "./portable/format.js";

/** A client has the polygons within this many metres of its entities, which is further than it can get ahead of the server. */
const RANGE = 32;
/** The polygons are looked at again when an entity has moved this far, and are kept until they are twice this out of range. */
const MARGIN = 8;
/** What does not fit into this many bytes follows in the next tick. */
const BYTES_PER_TICK = 32 * 1024;

/** What one player has been told of the navmesh. It gets the polygons as the room has cut them, so it needs no obstacles. */
export class GroundSender {
  private readonly sent = new Map<number, { polygon: Polygon; portals: Portal[] }>();
  private readonly surfaceIds = new Map<Surface, number>();
  private checked: { mesh: NavMesh; version: number; centres: Point[] } | undefined;

  isUpToDate(mesh: NavMesh, centres: readonly Point[]): boolean {
    const { checked } = this;
    if (checked?.mesh !== mesh || checked.version !== mesh.version) return false;
    return centres.every(({ x, z }) => checked.centres.some((old) => length(old.x - x, old.z - z) < MARGIN));
  }

  /** Writes the body of a Ground message, with the nearest polygons first. Returns whether the player needs it. */
  write(writer: Writer<Uint8Array>, mesh: NavMesh, centres: readonly Point[]): boolean {
    const { sent } = this;
    const isFirst = this.checked === undefined;
    const near = new Map<Polygon, number>();
    for (const { x, z } of centres) {
      for (const polygon of mesh.polygonsNear(x, z, RANGE + 2 * MARGIN))
        near.set(polygon, Math.min(polygon.leastDistance(x, z), near.get(polygon) ?? Infinity));
    }
    writer.double(0, mesh.snapDistance);
    writer.double(0, mesh.substep);
    const headerSize = writer.size();
    for (const [id, { polygon, portals }] of sent) {
      if (near.has(polygon) && isSame(portals, polygon.portals)) continue;
      sent.delete(id);
      writer.varint(0, GroundEntry.Remove);
      writer.varint(0, id);
    }
    const missing = [...near].filter(([{ id }, distance]) => distance <= RANGE && !sent.has(id));
    this.checked = { mesh, version: mesh.version, centres: centres.map(({ x, y, z }) => ({ x, y, z })) };
    for (const [polygon] of missing.sort((a, b) => a[1] - b[1])) {
      if (writer.size() <= BYTES_PER_TICK) this.writePolygon(writer, polygon);
      else this.checked.version = -1;
    }
    return isFirst || writer.size() > headerSize;
  }

  private writePolygon(writer: Writer<Uint8Array>, polygon: Polygon): void {
    const { surfaceIds } = this;
    const { id, surface, vertices, portals } = polygon;
    if (!surfaceIds.has(surface)) {
      surfaceIds.set(surface, surfaceIds.size);
      writeSurface(writer, surfaceIds.size - 1, surface);
    }
    this.sent.set(id, { polygon, portals: [...portals] });
    writer.varint(0, GroundEntry.Polygon);
    writer.varint(0, id);
    writer.varint(0, surfaceIds.get(surface)!);
    writeList(writer, vertices, (number) => writer.double(0, number));
    writeList(
      writer,
      portals.filter(({ link }) => link === undefined),
      ({ to, rightX, rightZ, leftX, leftZ }) => {
        writer.varint(0, to);
        for (const number of [rightX, rightZ, leftX, leftZ]) writer.double(0, number);
      },
    );
  }
}

function isSame(first: Portal[], second: Portal[]): boolean {
  return first.length === second.length && first.every((portal, index) => portal === second[index]);
}

function writeList<Item>(
  writer: Writer<Uint8Array>,
  items: ArrayLike<Item> & Iterable<Item>,
  writeItem: (item: Item) => void,
): void {
  writer.varint(0, items.length);
  for (const item of items) writeItem(item);
}

/** Triangles share most of their coordinates, so each number is sent once. */
function writeSurface(writer: Writer<Uint8Array>, id: number, surface: Surface): void {
  const indices = new Map([...new Set(surface.triangles)].map((number, index) => [number, index]));
  for (const number of [GroundEntry.Surface, id, surface.isPlanar ? 1 : 0]) writer.varint(0, number);
  for (const number of [surface.minX, surface.minZ, surface.cellSize]) writer.double(0, number);
  for (const number of [surface.columns, surface.rows]) writer.varint(0, number);
  writeList(writer, [...indices.keys()], (number) => writer.double(0, number));
  writeList(writer, surface.triangles, (number) => writer.varint(0, indices.get(number)!));
  writeList(writer, surface.offsets, (offset) => writer.varint(0, offset / 9));
  writeList(writer, surface.starts, (start) => writer.varint(0, start));
}
