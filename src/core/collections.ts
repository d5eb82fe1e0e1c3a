/** A lookup table that is a plain table in Lua, and that has no inherited keys in JavaScript. */
export type Dictionary<Key extends string | number, Value> = Record<Key, Value | undefined>;

export function dictionary<Key extends string | number, Value>(): Dictionary<Key, Value> {
  return { __proto__: null } as unknown as Dictionary<Key, Value>;
}

/** An array that has its room already, so that filling it allocates nothing. */
export function zeros(count: number): number[] {
  const numbers: number[] = [];
  for (let index = 0; index < count; index++) numbers.push(0);
  return numbers;
}

interface Node<Item> {
  readonly item: Item;
  next: Node<Item> | undefined;
}

/** First in, first out. `Array.shift` would make a long queue quadratic in Lua. */
export class Queue<Item> {
  size = 0;
  private head: Node<Item> | undefined = undefined;
  private tail: Node<Item> | undefined = undefined;

  push(item: Item): void {
    const node: Node<Item> = { item, next: undefined };
    if (this.tail === undefined) this.head = node;
    else this.tail.next = node;
    this.tail = node;
    this.size++;
  }

  shift(): Item | undefined {
    const node = this.head;
    if (node === undefined) return undefined;
    this.head = node.next;
    if (node.next === undefined) this.tail = undefined;
    this.size--;
    return node.item;
  }

  toArray(): Item[] {
    const items: Item[] = [];
    for (let node = this.head; node !== undefined; node = node.next) items.push(node.item);
    return items;
  }
}
