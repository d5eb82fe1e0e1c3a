import { type Cell, cellOf } from "../../api/host/lifetime.js";
import { nearestClass, type ResolvedHost } from "../../api/host/resolved-host.js";
import { type ResolvedClass, isA } from "../../api/host/shapes.js";
import { LuaType, type Pointer } from "../../vm/wasmoon/lua-api.js";
import type { Vm } from "../../vm/vm.js";
import { TypeMismatch } from "./errors.js";
import type { HostModule } from "./host-module.js";

/** A userdata in Lua, and the object that it refers to. */
export interface Userdata {
  address: Pointer;
  cell: Cell;
  kind: ResolvedClass;
}

export function describeObject(object: object): string {
  const name = (object.constructor as Function | undefined)?.name ?? "Object";
  return name === "Object" ? "a plain object" : `an object of the class ${name}`;
}

/** The objects that one script holds. A userdata has no content: its address is the key of its object. */
export class Objects {
  private readonly byAddress = new Map<Pointer, Userdata>();
  private readonly byCell = new Map<Cell, Userdata>();
  private readonly classes: Map<object, ResolvedClass>;
  private readonly metatables = new Map<ResolvedClass, number>();

  constructor(
    private readonly vm: Vm,
    private readonly hostModule: HostModule,
    resolved: ResolvedHost,
    private readonly pushMetatable: (kind: ResolvedClass) => void,
  ) {
    this.classes = new Map([...resolved.classes.values()].map((kind) => [kind.root, kind]));
  }

  /** Undefined if the value is no host object, or is one that a finalizer has resurrected after it was collected. */
  at(index: number): Userdata | undefined {
    return this.byAddress.get(this.vm.api.lua_touserdata(this.vm.L, index));
  }

  /** Pushes the object's userdata. It needs three free stack slots. */
  push(object: object, wanted?: ResolvedClass): void {
    const { api, L } = this.vm;
    const cell = cellOf(object);
    const userdata = this.byCell.get(cell);
    const kind = userdata?.kind ?? nearestClass(this.classes, object);
    if (wanted !== undefined && !isA(kind, wanted))
      throw new TypeMismatch(`expected ${wanted.name}, got ${kind?.name ?? describeObject(object)}`);
    if (kind === undefined) throw new TypeMismatch(`${describeObject(object)} is not exposed`);

    this.hostModule.push("objects");
    // Lua clears a weak entry some time before it calls `__gc`, and then the object needs a new userdata.
    if (api.lua_rawgetp(L, -1, userdata?.address ?? 0) === LuaType.Nil) {
      api.lua_settop(L, -2);
      this.create(cell, kind);
    }
    api.lua_copy(L, -1, -2);
    api.lua_settop(L, -2);
  }

  /** The `__gc` metamethod. */
  collect(): void {
    const userdata = this.at(1);
    if (userdata === undefined) return;
    this.byAddress.delete(userdata.address);
    if (this.byCell.get(userdata.cell) === userdata) this.byCell.delete(userdata.cell);
  }

  clear(): void {
    this.byAddress.clear();
    this.byCell.clear();
  }

  private create(cell: Cell, kind: ResolvedClass): void {
    const { vm } = this;
    const { api, L } = vm;
    if (!this.metatables.has(kind)) {
      this.pushMetatable(kind);
      this.metatables.set(kind, vm.retain());
    }
    const userdata: Userdata = { address: api.lua_newuserdatauv(L, 1, 0), cell, kind };
    vm.pushRetained(this.metatables.get(kind)!);
    api.lua_setmetatable(L, -2);
    this.byAddress.set(userdata.address, userdata);
    this.byCell.set(cell, userdata);
    api.lua_pushvalue(L, -1);
    api.lua_rawsetp(L, -3, userdata.address);
  }
}
