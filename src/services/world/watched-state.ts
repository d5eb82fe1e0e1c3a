import { InputError } from "../../core/js/input-error.js";

type Container = Record<PropertyKey, unknown>;

/** These pass through states that are no message, such as a list with a hole, so each is checked as one change. */
const MUTATORS = new Set<PropertyKey>(
  "push pop shift unshift splice sort reverse fill copyWithin set delete clear".split(" "),
);

/** A message that is checked and sent whenever any part of it is assigned. */
export class WatchedState {
  private readonly data: Container = {};
  private readonly proxies = new WeakMap<object, object>();
  private readonly targets = new WeakMap<object, object>();
  /** For each proxy, the container that it was read from. */
  private readonly homes = new WeakMap<object, object | undefined>();

  /** `commit` throws for a wrong message, and otherwise returns it with its defaults. */
  constructor(private readonly commit: (message: unknown) => unknown) {}

  get root(): unknown {
    return this.watch(this.data);
  }

  replace(message: unknown): void {
    restore(this.data, this.commit(message) as Container);
  }

  /** For a new protocol. A state that no longer decodes says so when it is next assigned. */
  reread(decode: () => unknown): void {
    try {
      conform(this.data, decode() as Container);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }

  private watch(value: unknown, home?: Container): unknown {
    if (!isContainer(value)) return value;
    const known = this.proxies.get(value);
    if (known !== undefined) return known;
    const proxy = new Proxy(value, {
      get: (target, key) => this.read(target, key),
      set: (target, key, item) => {
        const isPutBack = isContainer(item) && item === this.watch(target[key], target);
        return this.change(target, () => isPutBack || Reflect.set(target, key, this.adopt(item, target)));
      },
      deleteProperty: (target, key) => this.change(target, () => Reflect.deleteProperty(target, key)),
    });
    this.proxies.set(value, proxy);
    this.targets.set(proxy, value);
    this.homes.set(proxy, home);
    return proxy;
  }

  private read(target: Container, key: PropertyKey): unknown {
    const value = target[key];
    if (typeof value !== "function" || key === "constructor") return this.watch(value, target);
    if (MUTATORS.has(key)) {
      return (...args: unknown[]) => {
        const adopted = args.map((arg) => this.adopt(arg, target));
        return this.watch(
          this.change(target, (): unknown => value.apply(target, adopted)),
          target,
        );
      };
    }
    // A map's methods refuse a proxy.
    if (!(target instanceof Map)) return value;
    if (key === "get" || key === "has") return (name: unknown) => this.watch(value.call(target, name));
    return value.bind(new Map([...target].map(([name, item]) => [name, this.watch(item)])));
  }

  private change<Result>(container: Container, mutate: () => Result): Result {
    const before = mapItems(container, (item) => item);
    try {
      const result = mutate();
      if (Array.isArray(container)) this.separate(container, before);
      conform(this.data, this.commit(this.data) as Container);
      return result;
    } catch (error) {
      restore(container, before);
      throw error;
    }
  }

  /** Leaves a copy where a moved item was, so that no item is in two places. */
  private separate(list: unknown[], before: Container): void {
    const places = new Map<unknown, number>();
    list.forEach((item, index) => {
      if (!places.has(item) || item !== before[index]) places.set(item, index);
    });
    list.forEach((item, index) => {
      if (places.get(item) !== index) list[index] = this.copy(item);
    });
  }

  /** A copy, except of a list's own items, which stay what they are when it is rearranged. */
  private adopt(value: unknown, container: Container): unknown {
    const isMoved = Array.isArray(container) && isContainer(value) && this.homes.get(value) === container;
    return isMoved ? this.targets.get(value) : this.copy(value);
  }

  private copy(value: unknown, copies = new Set<object>()): unknown {
    if (value instanceof Uint8Array) return new Uint8Array(value);
    // The encoder says where a message contains itself.
    if (!isContainer(value) || copies.has(value)) return value;
    const own = this.targets.get(value);
    if (own !== undefined) return this.copy(own, copies);
    copies.add(value);
    const copy = mapItems(value, (item) => this.copy(item, copies));
    copies.delete(value);
    return copy;
  }
}

function isContainer(value: unknown): value is Container {
  if (Array.isArray(value) || value instanceof Map) return true;
  return Object.prototype.toString.call(value) === "[object Object]";
}

function mapItems(container: Container, map: (item: unknown) => unknown): Container {
  if (Array.isArray(container)) return container.map(map) as unknown as Container;
  const entries = entriesOf(container).map(([key, item]) => [key, map(item)] as const);
  return container instanceof Map ? (new Map(entries) as unknown as Container) : Object.fromEntries(entries);
}

function entriesOf(container: Container): [string, unknown][] {
  return container instanceof Map ? [...(container as Map<string, unknown>)] : Object.entries(container);
}

function put(container: Container, key: string, item: unknown): void {
  if (container instanceof Map) container.set(key, item);
  else container[key] = item;
}

function empty(container: Container): void {
  if (container instanceof Map) container.clear();
  else if (Array.isArray(container)) container.length = 0;
  else for (const key of Object.keys(container)) delete container[key];
}

function restore(container: Container, contents: Container): void {
  empty(container);
  for (const [key, item] of entriesOf(contents)) put(container, key, item);
}

/** Makes a container equal to what clients read, and keeps the containers inside it, which the game may hold. */
function conform(container: Container, decoded: Container): void {
  const before = new Map(entriesOf(container));
  empty(container);
  for (const [key, item] of entriesOf(decoded)) {
    const kept = before.get(key);
    const isKept = isContainer(kept) && isContainer(item) && kept.constructor === item.constructor;
    if (isKept) conform(kept, item);
    put(container, key, isKept ? kept : item);
  }
}
