/** Scripts refer to an object through its cell, so `destroy` can invalidate every reference by emptying the cell. */
export interface Cell {
  object: object | undefined;
  /** The recorders of the rooms that have seen the object. */
  watchers?: { onDestroyed: ((object: object) => void) | undefined }[];
}

// A page's host is bundled with its own copy of this module, so the two copies share the map through a global.
const CELLS = Symbol.for("tidewire.cells");
const cells = ((globalThis as { [CELLS]?: WeakMap<object, Cell> })[CELLS] ??= new WeakMap<object, Cell>());

export function cellOf(object: object): Cell {
  let cell = cells.get(object);
  if (cell === undefined) cells.set(object, (cell = { object }));
  return cell;
}

/** Invalidates an object in every script that holds it. From then on, using it in Lua is an error. */
export function destroy(object: object): void {
  const cell = cellOf(object);
  cell.object = undefined;
  for (const watcher of cell.watchers?.splice(0) ?? []) watcher.onDestroyed?.(object);
}
