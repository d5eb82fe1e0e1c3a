// A state's data is a tree of plain objects, arrays and maps, which the encoder reads directly. The game holds a proxy
// for each. The rules are those of lua/state.lua: an assignment checks only the value that it assigns, moves an object
// that has no place in a state, and copies any other.

import type { Field, MessageType } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";
import { objectAdapter } from "../../core/js/object-adapter.js";
import { createProxy, type ProxyTarget } from "./state-proxy.js";
import { zeroOf } from "./state-types.js";
import type { States } from "./states.js";

/** What the root of a tree belongs to. */
export interface StateOwner {
  /** A lower bound on how much the state can grow. It is measured when this runs out. */
  freeBytes: number;
  /** The error that an assignment throws. */
  problem: string | undefined;
  markChanged(field: Field): void;
}

/** The last assignment has copied an object. If the next one removes the original, the two were a move or a swap. */
export interface Duplicate {
  original: StateNode;
  copy: StateNode;
}

interface Context {
  readonly states: States;
  duplicate: Duplicate | undefined;
}

const { source, sink } = objectAdapter;
const HOLE = ": this item is missing; a list has no holes, and no keys but its indices";

/** The node of each plain object, and of each proxy. An object that the game has not read may have none yet. */
const nodes = new WeakMap<object, StateNode>();

function refusing(problem: string): StateOwner {
  return { freeBytes: 0, problem, markChanged: () => undefined };
}

const MOVED = refusing(
  "this object has been moved, and the state has a copy of it; read it from the state again",
);
const DROPPED = refusing("a reload has renamed or removed the field that held this object");

function isContainer(value: unknown): value is object {
  return typeof value === "object" && value !== null && !(value instanceof Uint8Array);
}

function entriesOf(container: object): [unknown, unknown][] {
  return container instanceof Map || Array.isArray(container)
    ? [...container.entries()]
    : Object.entries(container);
}

function getEntry(container: object, key: unknown): unknown {
  return container instanceof Map ? container.get(key) : source.field(container, key as string);
}

/** Whether `given` is, or holds, an object of a state. `decoded` is the same value, as the codec has read it. */
function holdsNode(decoded: unknown, given: unknown): boolean {
  if (!isContainer(decoded) || !isContainer(given)) return false;
  return (
    nodes.has(given) ||
    entriesOf(decoded).some(([key, value]) => isContainer(value) && holdsNode(value, getEntry(given, key)))
  );
}

const fieldsByName = new WeakMap<MessageType, Map<unknown, Field>>();

function fieldNamed(type: MessageType, name: unknown): Field | undefined {
  if (!fieldsByName.has(type))
    fieldsByName.set(type, new Map(type.fields.map((field) => [field.name, field])));
  return fieldsByName.get(type)!.get(name);
}

/** One message, list or map of a state. */
export class StateNode implements ProxyTarget {
  parent: StateNode | undefined;
  /** Its key in the parent. In a list this is the index at which it was last seen. */
  key: unknown;
  /** Only a root can have one. A root without one has been taken out of its state. */
  owner: StateOwner | undefined;
  private ownProxy: object | undefined;

  /** A list or a map has a `field`, and `type` is then the message with that field. */
  constructor(
    private context: Context,
    readonly data: object,
    public type: MessageType,
    public field: Field | undefined,
  ) {}

  get proxy(): object {
    if (this.ownProxy === undefined) nodes.set((this.ownProxy = createProxy(this)), this);
    return this.ownProxy;
  }

  rawGet(key: unknown): unknown {
    return getEntry(this.data, key);
  }

  /** Returns what the game sees for a value that is stored under this key. */
  expose(key: unknown, value: unknown): unknown {
    if (!isContainer(value)) return value;
    const child =
      nodes.get(value) ?? this.adopt(key, new StateNode(this.context, value, this.type, undefined));
    if (child.parent === this) child.key = key;
    return child.proxy;
  }

  /** Assigns a message's field or a map's entry. */
  assign(key: unknown, value: unknown): void {
    const { type, field: map } = this;
    const field = map ?? fieldNamed(type, key);
    if (field === undefined && type.isKey[key as string]) return this.chooseMember(key as string, value);
    const before = this.rawGet(key);
    if (before !== undefined && isContainer(value) && nodes.get(value)?.data === before)
      return this.checkOpen();
    const chosen = field?.oneof && this.rawGet(field.oneof.name);
    if (chosen !== undefined && chosen !== key && (value ?? undefined) !== undefined) {
      const reason = `"${chosen as string}" and "${key as string}" are both set, but a oneof holds one field`;
      throw new InputError(`${this.path()}.${field!.oneof!.name}: ${reason}`);
    }

    const checked = this.check(field, key, map === undefined ? value : new Map([[key, value]]), map ? 1 : 0);
    // The codec may change a map's key, as from a number to a bigint.
    const [ownKey, decoded] =
      map === undefined ? [key, checked.value] : entriesOf(checked.value as object)[0];
    const replaced = this.rawGet(ownKey);
    this.checkSize(checked.bytes, () => {
      this.rawSet(ownKey, decoded);
      return () => this.rawSet(ownKey, replaced);
    });
    this.remove([replaced]);
    this.rawSet(ownKey, this.attach(ownKey, decoded, value, true));
    if (field?.oneof !== undefined && (decoded !== undefined || chosen === key))
      this.rawSet(field.oneof.name, decoded === undefined ? undefined : key);
    if (field !== undefined) this.markChanged(field);
  }

  deleteEntries(keys: unknown[]): void {
    this.checkOpen();
    this.remove(keys.map((key) => this.rawGet(key)));
    for (const key of keys) this.rawSet(key, undefined);
    this.markChanged(this.field!);
  }

  /** Every change to a list's items is a splice. `start` is at most the list's length. */
  splice(start: number, count: number, items: unknown[]): void {
    const list = this.data as unknown[];
    this.checkOpen();
    const checked = items.map((item, offset) => this.check(this.field, start + offset, [item], 2));
    const decoded = checked.map(({ value }) => (value as unknown[])[0]);
    const bytes = checked.reduce((sum, item) => sum + item.bytes, 0);
    this.checkSize(bytes, () => {
      const removed = list.splice(start, count, ...decoded);
      return () => void list.splice(start, items.length, ...removed);
    });
    this.remove(list.slice(start, start + count));
    list.splice(start, count, ...decoded);
    for (const [offset, item] of items.entries())
      list[start + offset] = this.attach(start + offset, decoded[offset], item, items.length === 1);
    this.markChanged(this.field!);
  }

  /** Puts a list's items in another order. */
  rearrange(items: unknown[]): void {
    this.checkOpen();
    this.context.duplicate = undefined;
    for (const [index, item] of items.entries())
      (this.data as unknown[])[index] = isContainer(item) ? nodes.get(item)!.data : item;
    this.markChanged(this.field!);
  }

  raiseHole(index: number): never {
    throw new InputError(`${this.path()}[${index}]${HOLE}`);
  }

  /** Takes the contents of `decoded`, which is `given` as clients will read it. */
  fill(decoded: object, given: unknown): void {
    if (decoded === this.data && !holdsNode(decoded, given)) return;
    const originals = isContainer(given) ? (nodes.get(given)?.data ?? given) : {};
    const entries = entriesOf(decoded).map(([key, value]) => [key, value, getEntry(originals, key)]);
    for (const [key, value] of decoded === this.data ? [] : entriesOf(this.data)) {
      const child = this.detach(value);
      const fresh = getEntry(decoded, key);
      if (child !== undefined && !isContainer(fresh)) child.owner = DROPPED;
      if (fresh === undefined && !Array.isArray(this.data)) this.rawSet(key, undefined);
    }
    if (Array.isArray(this.data)) this.data.length = entries.length;
    for (const [key, value, original] of entries) this.rawSet(key, this.attach(key, value, original, false));
  }

  detachChildren(): void {
    for (const [, value] of entriesOf(this.data)) this.detach(value);
  }

  /** The node's place, as the codec's errors write it: `game.Hero.items[2]`. */
  path(): string {
    const { parent } = this;
    if (parent === undefined) return this.field?.name ?? this.type.name;
    return (
      parent.path() +
      (parent.field === undefined ? `.${this.key as string}` : `[${source.describe(this.place())}]`)
    );
  }

  private root(): StateNode {
    return this.parent?.root() ?? this;
  }

  /** How many messages enclose the node's values, not counting the root. */
  private depth(): number {
    return this.parent === undefined ? 0 : this.parent.depth() + (this.field === undefined ? 1 : 0);
  }

  private place(): unknown {
    const { data } = this.parent!;
    if (Array.isArray(data) && data[this.key as number] !== this.data) this.key = data.indexOf(this.data);
    return this.key;
  }

  private rawSet(key: unknown, value: unknown): void {
    const { data } = this;
    if (data instanceof Map) void (value === undefined ? data.delete(key) : data.set(key, value));
    else if (value === undefined) sink.clearField(data, key as string);
    else sink.setField(data, key as string, value);
  }

  /**
   * Assigning a oneof's name sets that member to its zero value, and assigning nothing clears the member that is
   * set.
   */
  private chooseMember(oneof: string, member: unknown): void {
    const [chosen, field] = [this.rawGet(oneof), fieldNamed(this.type, member)];
    if ((member ?? undefined) === chosen) return this.checkOpen();
    if ((member ?? undefined) === undefined) return this.assign(chosen, undefined);
    if (field?.oneof?.name !== oneof)
      throw new InputError(`${this.path()}.${oneof}: expected the name of one of this oneof's fields`);
    this.assign(member, zeroOf(field));
  }

  private checkOpen(): void {
    const problem = this.root().owner?.problem;
    if (problem !== undefined) throw new InputError(problem);
  }

  /** `steps` lead from the field to the assigned value: 1 for a map's entry, and 2 for a list's item. */
  private check(
    field: Field | undefined,
    key: unknown,
    value: unknown,
    steps: number,
  ): { value: unknown; bytes: number } {
    this.checkOpen();
    const name = field?.name ?? String(key);
    const { decoded, bytes, problem } = this.context.states.checkField(
      this.type,
      field,
      this.depth(),
      steps,
      { [name]: value },
    );
    if (problem !== undefined)
      throw new InputError(this.path() + (steps === 2 ? `[${key as number}]` : "") + problem);
    return { value: source.field(decoded, name), bytes: bytes! };
  }

  /** Throws if a change would take the state past the size of a message. `tryChange` returns what undoes it. */
  private checkSize(bytes: number, tryChange: () => () => void): void {
    const root = this.root();
    if (root.owner === undefined || (root.owner.freeBytes -= bytes) >= 0) return;
    const undo = tryChange();
    const { freeBytes = 0, problem } = this.context.states.measure(root.type, root.data);
    undo();
    root.owner.freeBytes = freeBytes;
    if (problem !== undefined) throw new InputError(root.type.name + problem);
  }

  private markChanged(field: Field): void {
    if (this.parent === undefined) this.owner?.markChanged(field);
    else this.parent.markChanged(this.field ?? this.parent.field ?? fieldNamed(this.parent.type, this.key)!);
  }

  private detach(value: unknown): StateNode | undefined {
    const child = isContainer(value) ? nodes.get(value) : undefined;
    if (child?.parent !== this) return undefined;
    child.parent = undefined;
    return child;
  }

  /** Detaches the values that an assignment replaces. One that the last assignment copied takes its copy's place. */
  private remove(values: unknown[]): void {
    const { duplicate } = this.context;
    this.context.duplicate = undefined;
    const removed = values.map((value) => this.detach(value));
    if (duplicate === undefined || !removed.includes(duplicate.original)) return;
    const { original, copy } = duplicate;
    if (copy.ownProxy !== undefined) original.owner = MOVED;
    else if (copy.parent !== undefined && copy.root() !== original) {
      const key = copy.place();
      copy.parent.rawSet(key, copy.parent.attach(key, copy.data, original.data, false));
    }
  }

  private adopt(key: unknown, child: StateNode): StateNode {
    const field = this.field?.item ?? fieldNamed(this.type, key)!;
    child.type = field.item === undefined ? field.message! : this.type;
    child.field = field.item === undefined ? undefined : field;
    nodes.set(child.data, child);
    child.context = this.context;
    child.parent = this;
    child.key = key;
    return child;
  }

  /** Returns the value to store under a key. It is `given` itself if that is a state's object which is free to move. */
  private attach(key: unknown, decoded: unknown, given: unknown, isWholeValue: boolean): unknown {
    if (!isContainer(decoded) || !holdsNode(decoded, given)) return decoded;
    const original = nodes.get(given as object);
    const ownRoot = original?.root();
    const isFree = ownRoot !== undefined && ownRoot !== this.root() && ownRoot.owner === undefined;
    if (isFree && original!.data.constructor === decoded.constructor) {
      this.adopt(key, original!).fill(decoded, given);
      return original!.data;
    }
    const copy = this.adopt(key, new StateNode(this.context, decoded, this.type, undefined));
    copy.fill(decoded, given);
    if (isWholeValue && original?.parent !== undefined && ownRoot!.owner !== undefined)
      this.context.duplicate = { original, copy };
    if (original?.parent !== this || !Array.isArray(this.data)) return decoded;
    // A list's own item moves, and leaves the copy behind.
    copy.key = original.place();
    this.rawSet(copy.key, decoded);
    original.key = key;
    return original.data;
  }
}
