// What crosses between a script and `server/host.ts`, as plain data. A `HostReference` stands for each object and function.

import { type Cell, cellOf } from "../../api/host/lifetime.js";
import { nearestClass, type ResolvedHost } from "../../api/host/resolved-host.js";
import type { ResolvedClass, Shape } from "../../api/host/shapes.js";
import { handleOfCallback } from "../../script/host/callbacks.js";
import { isPlain } from "../../vm/values.js";
import { HostReference } from "./values.js";

export const FUNCTION = "function";

const ANY: Shape = { kind: "any", of: undefined };

function mapValues(object: object, convert: (value: unknown) => unknown): object {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, convert(value)]));
}

/** Undoes `HostValues.describe`. */
export function resolveReferences(value: unknown, resolve: (reference: HostReference) => unknown): unknown {
  const inner = (item: unknown): unknown => resolveReferences(item, resolve);
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return value;
  if (value instanceof HostReference) return resolve(value);
  if (Array.isArray(value)) return value.map(inner);
  if (value instanceof Map) return new Map([...value].map((entry) => entry.map(inner) as [unknown, unknown]));
  return mapValues(value, inner);
}

/** The functions among a call's arguments, in an order that does not depend on that of a Lua table. */
export function callbacksIn(shapes: Shape[], args: unknown[]): Function[] {
  function find(shape: Shape, value: unknown): Function[] {
    if (typeof value === "function") return [value];
    if (typeof value !== "object" || value === null) return [];
    const fields = value as Record<string, unknown>;
    if (shape.kind === "optional") return find(shape.of, value);
    if (shape.kind === "record") return shape.of.flatMap((field) => find(field.shape, fields[field.name]));
    if (shape.kind !== "list" && shape.kind !== "dictionary") return [];
    return Object.keys(fields)
      .sort()
      .flatMap((key) => find(shape.of, fields[key]));
  }
  return shapes.flatMap((shape, index) => find(shape, args[index]));
}

/** Numbers the host's objects that one room sees. An exposed class's own `root` has the negated place of that class. */
export class HostValues {
  private readonly ids = new WeakMap<object, number>();
  private readonly classes = new Map<object, ResolvedClass>();
  /** An object keeps its watchers, so this one is emptied when the room closes. */
  private readonly watcher: { onDestroyed: ((object: object) => void) | undefined };
  private lastId = 0;

  constructor(
    host: ResolvedHost,
    private readonly onDestroyed: (id: number) => void,
  ) {
    this.watcher = { onDestroyed: (object) => onDestroyed(this.ids.get(object)!) };
    for (const kind of host.classes.values()) {
      this.classes.set(kind.root, kind);
      this.add(kind.root, -this.classes.size);
    }
  }

  readonly idOf = (object: object): number | undefined => this.ids.get(object);

  /** Takes no more of a value than its type declares, as Lua does. */
  describe(shape: Shape | undefined, value: unknown): unknown {
    if (shape === undefined) return undefined;
    if (typeof value === "function")
      return new HostReference(handleOfCallback(value) ?? 0, FUNCTION, "", value);
    if (typeof value !== "object" || value === null) return value;
    const { kind, of } = shape;
    if (kind === "optional") return this.describe(of, value);
    if (kind === "any" || kind === "table") return this.describeUntyped(value);
    if (kind === "bytes" && value instanceof Uint8Array) return value;
    if (kind === "list" && Array.isArray(value)) return Array.from(value, (item) => this.describe(of, item));
    if (kind === "dictionary" && !(Symbol.iterator in value))
      return mapValues(value, (item) => this.describe(of, item));
    if (kind !== "record") return this.referenceTo(value);
    const fields = value as Record<string, unknown>;
    return Object.fromEntries(
      of.map((field) => [field.name, this.describe(field.shape, fields[field.name])]),
    );
  }

  /** Without shapes, a callback takes any arguments. */
  describeAll(shapes: (Shape | undefined)[] | undefined, values: unknown[]): unknown[] {
    return (shapes ?? values.map(() => ANY)).map((shape, index) => this.describe(shape, values[index]));
  }

  close(): void {
    this.watcher.onDestroyed = undefined;
  }

  private describeUntyped(value: object): unknown {
    const inner = (item: unknown): unknown => this.describe(ANY, item);
    if (value instanceof Uint8Array || value instanceof Float32Array) return value;
    if (Array.isArray(value)) return value.map(inner);
    if (!isPlain(value)) return this.referenceTo(value);
    if (value instanceof Map)
      return new Map([...value].map((entry) => entry.map(inner) as [unknown, unknown]));
    return mapValues(value, inner);
  }

  private referenceTo(object: object): HostReference {
    const id = this.ids.get(object) ?? this.add(object, ++this.lastId);
    const className = (object.constructor as Function | undefined)?.name ?? "Object";
    return new HostReference(id, nearestClass(this.classes, object)?.name ?? "", className, object);
  }

  private add(object: object, id: number): number {
    const cell: Cell = cellOf(object);
    this.ids.set(object, id);
    if (cell.object === undefined) this.onDestroyed(id);
    else
      cell.watchers = [
        ...(cell.watchers ?? []).filter((other) => other.onDestroyed !== undefined),
        this.watcher,
      ];
    return id;
  }
}
