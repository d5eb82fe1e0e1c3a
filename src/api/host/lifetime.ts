/** What scripts hold in place of an object, so that emptying it takes the object from all of them at once. */
export interface Cell {
  object: object | undefined;
}

// A page's host is bundled with a copy of this module of its own.
const CELLS = Symbol.for("tidewire.cells");
const cells = ((globalThis as { [CELLS]?: WeakMap<object, Cell> })[CELLS] ??= new WeakMap<object, Cell>());

export function cellOf(object: object): Cell {
  let cell = cells.get(object);
  if (cell === undefined) cells.set(object, (cell = { object }));
  return cell;
}

/** Takes an object from every script that holds it. Using it there is an error from now on. */
export function destroy(object: object): void {
  cellOf(object).object = undefined;
}
