export interface Rated {
  readonly rating: number;
  /** Breaks ties. No two items have the same. */
  readonly order: number;
}

const MOST_IN_BLOCK = 256;

/** The index of the first item for which `isBefore` is false. */
function bisect(length: number, isBefore: (index: number) => boolean): number {
  let low = 0;
  for (let high = length; low < high;) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A place in a list, which is good until the list changes. */
class Cursor<Item> {
  /** Undefined beyond either end. */
  item: Item | undefined;

  constructor(
    private readonly blocks: Item[][],
    private block: number,
    private index: number,
  ) {
    this.move(0);
  }

  move(step: -1 | 0 | 1): void {
    const { blocks } = this;
    this.index += step;
    if (this.index < 0 && this.block > 0) this.index = blocks[--this.block].length - 1;
    else if (this.index >= blocks[this.block].length && this.block + 1 < blocks.length) {
      this.block++;
      this.index = 0;
    }
    const items = blocks[this.block];
    this.item = this.index >= 0 && this.index < items.length ? items[this.index] : undefined;
  }
}

/** Items in the order of their ratings. They are kept in short blocks, so that a change moves few of them. */
export class RatingList<Item extends Rated> {
  /** No block is empty, unless it is the only one. */
  private readonly blocks: Item[][] = [[]];

  add(item: Item): void {
    const { block, index } = this.locate(item.rating, item.order);
    const items = this.blocks[block];
    items.splice(index, 0, item);
    if (items.length > MOST_IN_BLOCK) this.blocks.splice(block + 1, 0, items.splice(MOST_IN_BLOCK / 2));
  }

  /** The item must be in the list. */
  remove(item: Item): void {
    const { block, index } = this.locate(item.rating, item.order);
    this.blocks[block].splice(index, 1);
    if (this.blocks[block].length === 0 && this.blocks.length > 1) this.blocks.splice(block, 1);
  }

  /** Visits the items within `range` of a rating, the nearest first, until `visit` returns false. */
  visitNearest(rating: number, range: number, visit: (item: Item) => boolean): void {
    const { block, index } = this.locate(rating, -Infinity);
    const above = new Cursor(this.blocks, block, index);
    const below = new Cursor(this.blocks, block, index - 1);
    for (;;) {
      const up = above.item === undefined ? Infinity : above.item.rating - rating;
      const down = below.item === undefined ? Infinity : rating - below.item.rating;
      const { item } = up <= down ? above : below;
      if (item === undefined || Math.min(up, down) > range || !visit(item)) return;
      if (up <= down) above.move(1);
      else below.move(-1);
    }
  }

  private locate(rating: number, order: number): { block: number; index: number } {
    const { blocks } = this;
    const isBefore = (item: Item): boolean =>
      item.rating < rating || (item.rating === rating && item.order < order);
    const block = bisect(blocks.length - 1, (at) => isBefore(blocks[at][blocks[at].length - 1]));
    const items = blocks[block];
    return { block, index: bisect(items.length, (at) => isBefore(items[at])) };
  }
}
