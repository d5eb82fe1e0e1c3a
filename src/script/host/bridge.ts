import { InputError } from "../../core/js/input-error.js";
import type { Log } from "../../core/log.js";
import type { Entry, Outline } from "../../host/outline.js";
import type { Call, ClassOutline, Field } from "../../host/shapes.js";
import { MIN_STACK } from "../../vm/lua-api.js";
import type { Foreign } from "../../vm/values.js";
import type { Vm } from "../../vm/vm.js";
import type { Script } from "../script.js";
import { Callbacks } from "./callbacks.js";
import { Calls } from "./calls.js";
import { Library } from "./library.js";
import { Objects } from "./objects.js";
import { Reader } from "./reader.js";
import { Writer } from "./writer.js";

/** All that the host's callbacks and promises hold of a script. It is emptied when the script ends. */
export interface Link {
  bridge: Bridge | undefined;
  /** For what goes wrong after that. */
  log: Log;
}

function allMembers(kind: ClassOutline | undefined): Map<string, Call | Field> {
  return new Map(kind === undefined ? [] : [...allMembers(kind.parent), ...kind.members]);
}

/** Joins one script to a host. */
export class Bridge {
  readonly vm: Vm;
  readonly link: Link;
  readonly library: Library;
  readonly objects: Objects;
  readonly callbacks: Callbacks;
  readonly calls: Calls;
  readonly reader: Reader;
  readonly writer: Writer;
  readonly foreign: Foreign = {
    push: (object) => this.objects.push(object),
    read: (index) => this.reader.object(index),
  };

  constructor(
    readonly script: Script,
    outline: Outline,
    log: Log,
  ) {
    this.vm = script.vm;
    this.link = { bridge: this, log };
    this.library = new Library(script, {
      perform: () => this.calls.performById(),
      check: () => this.calls.checkById(),
      finish: () => (this.callbacks.finish(), 0),
      collect: () => (this.objects.collect(), 0),
      isValid: () => script.returnValue(this.objects.at(1)?.cell.object !== undefined),
    });
    this.objects = new Objects(this.vm, this.library, outline, (kind) => this.pushMetatable(kind));
    this.callbacks = new Callbacks(this);
    this.calls = new Calls(this);
    this.reader = new Reader(this);
    this.writer = new Writer(this);
    script.disposers.push(() => {
      this.link.bridge = undefined;
      this.callbacks.close();
      this.objects.clear();
    });
  }

  setGlobal(name: string, entry: Entry): void {
    const { vm } = this;
    if (this.script.defines(name))
      throw new InputError(`The host exposes ${name}, which scripts have already. Choose another name.`);
    this.library.enter(() => {
      this.pushEntry(entry);
      vm.api.lua_setglobal(vm.L, vm.cString(name));
    });
  }

  /** As a script's own errors are logged: not a flood of them. */
  logError(report: string): void {
    this.library.enter(() => {
      this.library.push("logError");
      this.vm.pushText(report);
      this.library.call(1, 0);
    });
  }

  private pushEntry(entry: Entry): void {
    if (entry.kind === "function") this.calls.push(entry.call);
    else if (entry.kind === "object") this.objects.push(entry.of.root);
    else this.pushTable(entry.entries, (inner) => this.pushEntry(inner));
  }

  private pushMetatable(kind: ClassOutline): void {
    const members = allMembers(kind);
    const pushCalls = (choose: (member: Call | Field) => Call | undefined): void =>
      this.pushTable(members, (member) => {
        const call = choose(member);
        if (call === undefined) this.vm.api.lua_pushnil(this.vm.L);
        else this.calls.push(call);
      });
    this.vm.api.luaL_checkstack(this.vm.L, MIN_STACK, 0);
    this.library.push("metatable");
    this.vm.pushText(kind.name);
    pushCalls((member) => ("get" in member ? undefined : member));
    pushCalls((member) => ("get" in member ? member.get : undefined));
    pushCalls((member) => ("get" in member ? member.set : undefined));
    this.library.call(4, 1);
  }

  private pushTable<Item>(items: Map<string, Item>, push: (item: Item) => void): void {
    const { vm } = this;
    vm.api.luaL_checkstack(vm.L, MIN_STACK, 0);
    vm.api.lua_createtable(vm.L, 0, items.size);
    for (const [name, item] of items) {
      push(item);
      vm.api.lua_setfield(vm.L, -2, vm.cString(name));
    }
  }
}

/** Sets a global for each thing that a host exposes. Call it before the script loads. */
export function exposeHost(script: Script, outline: Outline, log: Log): void {
  const bridge = new Bridge(script, outline, log);
  for (const [name, entry] of outline.globals) bridge.setGlobal(name, entry);
}
