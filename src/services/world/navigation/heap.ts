/** A binary min-heap of integers, each with a key. */
export class Heap {
  size = 0;
  private readonly keys: number[] = [];
  private readonly items: number[] = [];

  push(item: number, key: number): void {
    const { keys, items } = this;
    let at = this.size++;
    while (at > 0 && keys[(at - 1) >> 1] > key) {
      const parent = (at - 1) >> 1;
      keys[at] = keys[parent];
      items[at] = items[parent];
      at = parent;
    }
    keys[at] = key;
    items[at] = item;
  }

  pop(): number {
    const { keys, items } = this;
    const first = items[0];
    const last = --this.size;
    let at = 0;
    for (let child = 1; child < last; child = at * 2 + 1) {
      if (child + 1 < last && keys[child + 1] < keys[child]) child++;
      if (keys[child] >= keys[last]) break;
      keys[at] = keys[child];
      items[at] = items[child];
      at = child;
    }
    keys[at] = keys[last];
    items[at] = items[last];
    return first;
  }
}
