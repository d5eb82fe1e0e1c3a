// The objects that a TypeScript game holds for a state. Each way of changing one goes through its node.

import { InputError } from "../../core/js/input-error.js";

/** What a proxy needs of its node in state-node.ts. */
export interface ProxyTarget {
  readonly data: object;
  readonly proxy: object;
  expose(key: unknown, value: unknown): unknown;
  assign(key: unknown, value: unknown): void;
  deleteEntries(keys: unknown[]): void;
  splice(start: number, count: number, items: unknown[]): void;
  rearrange(items: unknown[]): void;
  raiseHole(index: number): never;
  path(): string;
}

type Entries = Map<unknown, unknown>;
type Methods = Record<PropertyKey, ((node: ProxyTarget, ...args: never[]) => unknown) | undefined>;

function splice(
  node: ProxyTarget,
  ...args: [start?: number, count?: number, ...items: unknown[]]
): unknown[] {
  const { length } = node.data as unknown[];
  const [start = 0, count = 0, ...items] = args;
  const offset = Math.trunc(start) || 0;
  const from = offset < 0 ? Math.max(length + offset, 0) : Math.min(offset, length);
  const to = args.length === 1 ? length : from + Math.max(Math.trunc(count) || 0, 0);
  const removed = (node.data as unknown[]).slice(from, to).map((item, at) => node.expose(from + at, item));
  node.splice(from, removed.length, items);
  return removed;
}

function insert(node: ProxyTarget, index: number, items: unknown[]): number {
  node.splice(index, 0, items);
  return (node.data as unknown[]).length;
}

/** Run through the proxy, an array's own methods would assign every item that they shift, and make holes on the way. */
const LIST_METHODS: Methods = Object.assign(Object.create(null) as Methods, {
  splice,
  push: (node, ...items: unknown[]) => insert(node, (node.data as unknown[]).length, items),
  unshift: (node, ...items: unknown[]) => insert(node, 0, items),
  pop: (node) => splice(node, -1, 1)[0],
  shift: (node) => splice(node, 0, 1)[0],
  reverse: (node) => (node.rearrange((node.proxy as unknown[]).toReversed()), node.proxy),
  sort: (node, compare?: () => number) => (
    node.rearrange((node.proxy as unknown[]).toSorted(compare)),
    node.proxy
  ),
} satisfies Methods);

function* entries(node: ProxyTarget): Generator<[unknown, unknown]> {
  for (const [key, value] of node.data as Entries) yield [key, node.expose(key, value)];
}

/** A map's own methods refuse a proxy. */
const MAP_METHODS: Methods = Object.assign(Object.create(null) as Methods, {
  entries,
  [Symbol.iterator]: entries,
  *values(node) {
    for (const [, value] of entries(node)) yield value;
  },
  forEach(node, visit: (value: unknown, key: unknown, map: object) => void, self?: unknown) {
    for (const [key, value] of entries(node)) visit.call(self, value, key, node.proxy);
  },
  keys: (node) => (node.data as Entries).keys(),
  has: (node, key: unknown) => (node.data as Entries).has(key),
  get: (node, key: unknown) => node.expose(key, (node.data as Entries).get(key)),
  set: (node, key: unknown, value: unknown) => (node.assign(key, value), node.proxy),
  delete: (node, key: unknown) => (node.data as Entries).has(key) && (node.deleteEntries([key]), true),
  clear: (node) => node.deleteEntries([...(node.data as Entries).keys()]),
} satisfies Methods);

function indexOf(key: PropertyKey): number | undefined {
  return typeof key === "string" && /^(0|[1-9]\d*)$/.test(key) ? Number(key) : undefined;
}

class MessageHandler implements ProxyHandler<object> {
  constructor(protected readonly node: ProxyTarget) {}

  get(data: object, key: PropertyKey): unknown {
    const value: unknown = Reflect.get(data, key);
    return typeof value === "object" && Object.hasOwn(data, key) ? this.node.expose(key, value) : value;
  }

  set(_data: object, key: PropertyKey, value: unknown): boolean {
    this.node.assign(key, value);
    return true;
  }

  deleteProperty(data: object, key: PropertyKey): boolean {
    return this.set(data, key, undefined);
  }

  defineProperty(): never {
    throw new InputError(`${this.node.path()}: a state can only be changed by assignment`);
  }

  preventExtensions(): never {
    return this.defineProperty();
  }

  setPrototypeOf(): never {
    return this.defineProperty();
  }
}

class ListHandler extends MessageHandler {
  override get(list: unknown[], key: PropertyKey): unknown {
    const method = LIST_METHODS[key];
    if (method !== undefined) return method.bind(undefined, this.node);
    const value: unknown = Reflect.get(list, key);
    return typeof value === "object" && typeof key === "string" && Object.hasOwn(list, key)
      ? this.node.expose(Number(key), value)
      : value;
  }

  override set({ length }: unknown[], key: PropertyKey, value: unknown): boolean {
    const index = indexOf(key === "length" ? String(value) : key) ?? Infinity;
    if (index > length) this.node.raiseHole(length);
    if (key === "length") this.node.splice(index, length - index, []);
    else this.node.splice(index, 1, [value]);
    return true;
  }

  /**
   * `Array.prototype.splice.call(list, ...)`, as libraries write it, deletes the last items before it sets the
   * length.
   */
  override deleteProperty({ length }: unknown[], key: PropertyKey): boolean {
    const index = indexOf(key) ?? Infinity;
    if (index < length - 1) this.node.raiseHole(index);
    if (index === length - 1) this.node.splice(index, 1, []);
    return true;
  }
}

class MapHandler extends MessageHandler {
  override get(map: Entries, key: PropertyKey): unknown {
    return MAP_METHODS[key]?.bind(undefined, this.node) ?? Reflect.get(map, key);
  }

  override set(): never {
    throw new InputError(`${this.node.path()} is a Map, so change it with set and delete`);
  }
}

export function createProxy(node: ProxyTarget): object {
  const { data } = node;
  const Handler = Array.isArray(data) ? ListHandler : data instanceof Map ? MapHandler : MessageHandler;
  return new Proxy(data, new Handler(node));
}
