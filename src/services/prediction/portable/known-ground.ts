import type { Reader } from "../../../core/codec/adapter.js";
import { dictionary } from "../../../core/collections.js";
import { Polygon } from "../../../core/navigation/polygon.js";
import type { Ground } from "../../../core/navigation/slide.js";
import type { Surface } from "../../../core/navigation/surface.js";
import { GroundEntry } from "./format.js";

/** The part of its room's navmesh that the server has sent to a client. */
export class KnownGround implements Ground {
  version = 0;
  snapDistance = 0;
  substep = 1;
  private readonly surfaces = dictionary<number, Surface>();
  private readonly polygons = new Map<number, Polygon>();
  private all: Polygon[] = [];

  polygonWithId(id: number): Polygon | undefined {
    return this.polygons.get(id);
  }

  polygonsNear(): Polygon[] {
    return this.all;
  }

  /** Reads a Ground message. */
  read<Bytes>(reader: Reader<Bytes>, end: number): void {
    this.snapDistance = reader.double();
    this.substep = reader.double();
    while (reader.position() < end) {
      const entry: GroundEntry = reader.varint(true);
      const id = reader.varint(true);
      if (entry === GroundEntry.Surface) this.surfaces[id] = readSurface(reader);
      else if (entry === GroundEntry.Polygon) this.polygons.set(id, this.readPolygon(reader, id));
      else this.polygons.delete(id);
    }
    this.all = [...this.polygons.values()];
    this.version++;
  }

  private readPolygon<Bytes>(reader: Reader<Bytes>, id: number): Polygon {
    const surface = this.surfaces[reader.varint(true)]!;
    const polygon = new Polygon(
      id,
      readList(reader, () => reader.double()),
      surface,
    );
    polygon.portals = readList(reader, () => {
      const to = reader.varint(true);
      const rightX = reader.double();
      const rightZ = reader.double();
      const leftX = reader.double();
      return { to, rightX, rightZ, leftX, leftZ: reader.double(), link: undefined };
    });
    return polygon;
  }
}

function readList<Bytes, Item>(reader: Reader<Bytes>, readItem: (this: void) => Item): Item[] {
  const items: Item[] = [];
  for (let count = reader.varint(true); count > 0; count--) items.push(readItem());
  return items;
}

function readSurface<Bytes>(reader: Reader<Bytes>): Surface {
  const isPlanar = reader.bool();
  const minX = reader.double();
  const minZ = reader.double();
  const cellSize = reader.double();
  const columns = reader.varint(true);
  const rows = reader.varint(true);
  const numbers = readList(reader, () => reader.double());
  const triangles = readList(reader, () => numbers[reader.varint(true)]);
  const offsets = readList(reader, () => reader.varint(true) * 9);
  const starts = readList(reader, () => reader.varint(true));
  return { triangles, isPlanar, minX, minZ, cellSize, columns, rows, offsets, starts };
}
