export interface Kept {
  /** What it is one of, such as its message's name. */
  readonly group: string;
  /** In bytes. */
  readonly weight: number;
}

export interface Capacity {
  items: number;
  bytes: number;
}

/**
 * The latest items, oldest first, within twice `capacity`. When that is reached, each group keeps only its `share`,
 * so that a flood of one kind does not wash out the rest.
 */
export class History<Item extends Kept> {
  items: Item[] = [];
  private bytes = 0;

  constructor(
    private readonly capacity: Capacity,
    private readonly share: Capacity = capacity,
  ) {}

  add(item: Item): void {
    this.items.push(item);
    this.grow(item.weight);
  }

  /** An item's weight has risen by this much. */
  grow(bytes: number): void {
    this.bytes += bytes;
    if (this.items.length >= 2 * this.capacity.items || this.bytes >= 2 * this.capacity.bytes) this.thin();
  }

  private thin(): void {
    const { capacity, share, items } = this;
    const groups = new Map<string, Capacity>();
    const kept: Item[] = [];
    this.bytes = 0;
    for (let index = items.length - 1; index >= 0; index--) {
      if (kept.length >= capacity.items || this.bytes >= capacity.bytes) break;
      const item = items[index];
      let used = groups.get(item.group);
      if (used === undefined) groups.set(item.group, (used = { items: 0, bytes: 0 }));
      if (used.items >= share.items || used.bytes >= share.bytes) continue;
      used.items++;
      used.bytes += item.weight;
      this.bytes += item.weight;
      kept.push(item);
    }
    this.items = kept.reverse();
  }
}
