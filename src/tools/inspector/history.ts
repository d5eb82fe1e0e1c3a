export interface HistoryItem {
  /** Items of one group, such as messages with one name, share a quota. */
  readonly group: string;
  readonly byteSize: number;
}

export interface Capacity {
  items: number;
  bytes: number;
}

/**
 * The latest items, oldest first. At twice `capacity` the oldest are evicted, and each group keeps at most its `share`,
 * so that a flood in one group does not evict the others.
 */
export class History<Item extends HistoryItem> {
  items: Item[] = [];
  private bytes = 0;

  constructor(
    private readonly capacity: Capacity,
    private readonly share: Capacity = capacity,
  ) {}

  add(item: Item): void {
    this.items.push(item);
    this.grow(item.byteSize);
  }

  /** Call this when an item has grown by `bytes`. */
  grow(bytes: number): void {
    this.bytes += bytes;
    if (this.items.length >= 2 * this.capacity.items || this.bytes >= 2 * this.capacity.bytes) this.evict();
  }

  private evict(): void {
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
      used.bytes += item.byteSize;
      this.bytes += item.byteSize;
      kept.push(item);
    }
    this.items = kept.reverse();
  }
}
