import { InputError } from "../../core/js/input-error.js";
import type { Log } from "../../core/log.js";
import type { Entry, ResolvedHost } from "../../api/host/resolved-host.js";
import type { Call, ResolvedClass, Field, Shape } from "../../api/host/shapes.js";
import { MIN_STACK } from "../../vm/wasmoon/lua-api.js";
import type { Vm } from "../../vm/vm.js";
import type { Script } from "../script.js";
import { Callbacks } from "./callbacks.js";
import { Calls } from "./calls.js";
import type { HostEvent, HostReceiver, HostRoute } from "./events.js";
import { HostModule } from "./host-module.js";
import { Objects } from "./objects.js";
import { Reader } from "./reader.js";
import { Writer } from "./writer.js";

function allMembers(kind: ResolvedClass | undefined): Map<string, Call | Field> {
  return new Map(kind === undefined ? [] : [...allMembers(kind.parent), ...kind.members]);
}

/** Connects one script to a host's functions and objects. */
class Bridge implements HostReceiver {
  private readonly vm: Vm;
  private readonly hostModule: HostModule;
  private readonly objects: Objects;
  private readonly callbacks: Callbacks;
  private readonly calls: Calls;

  constructor(
    private readonly script: Script,
    resolved: ResolvedHost,
    log: Log,
    route: HostRoute = { send: (event) => this.receive(event) },
  ) {
    const vm = (this.vm = script.vm);
    const hostModule = (this.hostModule = new HostModule(script, {
      perform: () => this.calls.performById(),
      check: () => this.calls.checkById(),
      finish: () => (this.callbacks.finish(), 0),
      collect: () => (this.objects.collect(), 0),
      intercept: () => ((this.calls.isIntercepted = vm.booleanAt(1)), 0),
      isValid: () => script.returnValues(this.objects.at(1)?.cell.object !== undefined),
    }));
    this.objects = new Objects(vm, hostModule, resolved, (kind) => this.pushMetatable(kind));
    const reader = new Reader(vm, this.objects, (signature, index) => this.callbacks.read(signature, index));
    const writer = new Writer(vm, this.objects, (callback) => this.callbacks.push(callback));
    this.callbacks = new Callbacks(vm, hostModule, reader, writer, route, () => this.calls.depth > 0);
    this.calls = new Calls(script, hostModule, this.objects, reader, writer, route, log);
    script.disposers.push(() => {
      this.calls.close();
      this.callbacks.close();
      this.objects.clear();
    });
  }

  receive(event: HostEvent): void {
    if (event.type === "hostResult") this.calls.settle(event);
    else if (event.type === "hostCallback") this.callbacks.run(event);
    else if (event.type === "hostRelease") this.callbacks.release(event.handle);
    else this.hostModule.logError(event.report);
  }

  shapesOf(event: HostEvent & { type: "hostResult" | "hostCallback" }): (Shape | undefined)[] | undefined {
    if (event.type === "hostResult") return [this.calls.callOf(event.callId).result];
    return this.callbacks.signatureOf(event.handle).parameters;
  }

  setGlobal(name: string, entry: Entry): void {
    const { vm } = this;
    if (this.script.defines(name))
      throw new InputError(`The host exposes ${name}, which scripts have already. Choose another name.`);
    this.hostModule.enter(() => {
      this.pushEntry(entry);
      vm.api.lua_setglobal(vm.L, vm.cString(name));
    });
  }

  private pushEntry(entry: Entry): void {
    if (entry.kind === "function") this.calls.push(entry.call);
    else if (entry.kind === "object") this.objects.push(entry.of.root);
    else this.pushTable(entry.entries, (inner) => this.pushEntry(inner));
  }

  private pushMetatable(kind: ResolvedClass): void {
    const members = allMembers(kind);
    const pushCalls = (choose: (member: Call | Field) => Call | undefined): void =>
      this.pushTable(members, (member) => {
        const call = choose(member);
        if (call === undefined) this.vm.api.lua_pushnil(this.vm.L);
        else this.calls.push(call);
      });
    this.vm.api.luaL_checkstack(this.vm.L, MIN_STACK, 0);
    this.hostModule.push("metatable");
    this.vm.pushText(kind.name);
    pushCalls((member) => ("get" in member ? undefined : member));
    pushCalls((member) => ("get" in member ? member.get : undefined));
    pushCalls((member) => ("get" in member ? member.set : undefined));
    const ancestors = new Map<string, true>();
    for (let step: ResolvedClass | undefined = kind; step !== undefined; step = step.parent)
      ancestors.set(step.name, true);
    this.pushTable(ancestors, () => this.vm.api.lua_pushboolean(this.vm.L, 1));
    this.hostModule.call(5, 1);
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
export function exposeHost(
  script: Script,
  resolved: ResolvedHost,
  log: Log,
  route?: HostRoute,
): HostReceiver {
  const bridge = new Bridge(script, resolved, log, route);
  for (const [name, entry] of resolved.globals) bridge.setGlobal(name, entry);
  return bridge;
}
