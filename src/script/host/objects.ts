import { type Cell, cellOf } from "../../api/host/lifetime.js";
import { nearestClass, type Outline } from "../../api/host/outline.js";
import { type ClassOutline, isA } from "../../api/host/shapes.js";
import { LuaType, type Pointer } from "../../vm/wasmoon/lua-api.js";
import type { Vm } from "../../vm/vm.js";
import { Mismatch } from "./errors.js";
import type { Library } from "./library.js";

/** One userdata. */
export interface Held {
  address: Pointer;
  cell: Cell;
  kind: ClassOutline;
}

export function describeObject(object: object): string {
  const name = (object.constructor as Function | undefined)?.name ?? "Object";
  return name === "Object" ? "a plain object" : `an object of the class ${name}`;
}

/** The objects that one script holds. A userdata has no content: its address says what it stands for. */
export class Objects {
  private readonly byAddress = new Map<Pointer, Held>();
  private readonly byCell = new Map<Cell, Held>();
  private readonly classes: Map<object, ClassOutline>;
  private readonly metatables = new Map<ClassOutline, number>();

  constructor(
    private readonly vm: Vm,
    private readonly library: Library,
    outline: Outline,
    private readonly pushMetatable: (kind: ClassOutline) => void,
  ) {
    this.classes = new Map([...outline.classes.values()].map((kind) => [kind.root, kind]));
  }

  /** Nothing for any other value, and for a userdata that a finalizer has brought back after its own had run. */
  at(index: number): Held | undefined {
    return this.byAddress.get(this.vm.api.lua_touserdata(this.vm.L, index));
  }

  /** Needs three free slots. */
  push(object: object, wanted?: ClassOutline): void {
    const { api, L } = this.vm;
    const cell = cellOf(object);
    const held = this.byCell.get(cell);
    const kind = held?.kind ?? nearestClass(this.classes, object);
    if (wanted !== undefined && !isA(kind, wanted))
      throw new Mismatch(`expected ${wanted.name}, got ${kind?.name ?? describeObject(object)}`);
    if (kind === undefined) throw new Mismatch(`${describeObject(object)} is not exposed`);

    this.library.push("objects");
    // Lua clears a weak entry some time before it calls `__gc`, and then the object needs a new userdata.
    if (api.lua_rawgetp(L, -1, held?.address ?? 0) === LuaType.Nil) {
      api.lua_settop(L, -2);
      this.create(cell, kind);
    }
    api.lua_copy(L, -1, -2);
    api.lua_settop(L, -2);
  }

  /** `__gc`. */
  collect(): void {
    const held = this.at(1);
    if (held === undefined) return;
    this.byAddress.delete(held.address);
    if (this.byCell.get(held.cell) === held) this.byCell.delete(held.cell);
  }

  clear(): void {
    this.byAddress.clear();
    this.byCell.clear();
  }

  private create(cell: Cell, kind: ClassOutline): void {
    const { vm } = this;
    const { api, L } = vm;
    if (!this.metatables.has(kind)) {
      this.pushMetatable(kind);
      this.metatables.set(kind, vm.retain());
    }
    const held: Held = { address: api.lua_newuserdatauv(L, 1, 0), cell, kind };
    vm.pushRetained(this.metatables.get(kind)!);
    api.lua_setmetatable(L, -2);
    this.byAddress.set(held.address, held);
    this.byCell.set(cell, held);
    api.lua_pushvalue(L, -1);
    api.lua_rawsetp(L, -3, held.address);
  }
}
