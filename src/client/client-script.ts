import { GameClient, type GameClientOptions, type ReadEdit } from "./portable/game-client.js";
import { ScriptWorld } from "../services/world/portable/script-world.js";
import { FOLLOWS_DEV, unpackGame } from "../core/js/game-pack.js";
import { InputError } from "../core/js/input-error.js";
import { createClientPort, scriptEvents } from "../core/port.js";
import { ClientManager } from "../core/rpc/client-manager.js";
import { LuaType } from "../vm/wasmoon/lua-api.js";
import { Halt, type HostFunction } from "../vm/vm.js";
import { type ClientUpdates, withCallbacks } from "./client-updates.js";
import { Script, type ScriptOptions } from "../script/script.js";

/** What `os.exit` throws. */
export class Exit extends Halt {
  constructor(readonly status: number) {
    super(`the script exited with status ${status}`);
  }
}

export interface ClientScriptOptions extends ScriptOptions, GameClientOptions<Uint8Array> {
  /** A headless client can also call `os.exit`. */
  isHeadless: boolean;
  /** Only an installed game has this. */
  updates?: ClientUpdates;
}

/** A client's logic in Lua in WebAssembly, with its connection. */
export class ClientScript {
  readonly script: Script;
  readonly manager: ClientManager<number, Uint8Array, number>;
  private readonly client: GameClient<number, Uint8Array>;
  private hasCalledJoin = false;

  constructor(private readonly options: ClientScriptOptions) {
    const script = (this.script = new Script({
      ...options,
      onHalt: (halt) => {
        this.client.leave();
        if (!(halt instanceof Exit) || halt.status === 0)
          this.client.updates.endStart(!(halt instanceof Exit));
        options.onHalt(halt);
      },
    }));
    this.manager = new ClientManager(script.environment, this.events());
    script.clock = this.manager.clock;
    const readEdit: ReadEdit<Uint8Array> = (pack) => {
      const edit = unpackGame(new Uint8Array(pack));
      return { edit, follows: options.hello.follows === FOLLOWS_DEV ? FOLLOWS_DEV : edit.version };
    };
    const releases = options.updates && withCallbacks(options.updates);
    this.client = new GameClient(script, this.manager, releases, readEdit, options);
    script.disposers.push(() => this.client.updates.stopPolling());
    const exit = (): never => {
      throw new Exit(script.vm.numberAt(1)!);
    };
    script.boot(this.port(), options.isHeadless ? { exit } : {});
  }

  /** Runs the entry script and `OnStart`, and then joins, unless the script has joined or left by itself. */
  start(entry: string): void {
    const { script, client } = this;
    const problem = script.load(entry);
    if (problem !== undefined) {
      script.dispose();
      client.leave();
      client.updates.endStart(true);
      throw new InputError(problem);
    }
    script.withStartBudget(() => client.updates.callOnStart());
    client.joinAutomatically();
  }

  /** True when nothing can happen any more: no session, no timer and no `Update`. */
  isIdle(): boolean {
    return this.script.timers.size === 0 && this.client.isIdle();
  }

  /** False for a script that leaves joining to the library, and does not listen for a session's end. */
  mindsItsJoins(): boolean {
    return this.hasCalledJoin || this.script.defines("OnDisconnect");
  }

  /** What `OnStop` sends still goes out, and the callbacks of waiting requests run before the VM ends. */
  stop(reason: string): void {
    this.script.call("call", "OnStop", reason);
    this.client.leave();
    this.options.scheduler.soon(() => this.script.dispose());
  }

  private events(): ReturnType<typeof scriptEvents<number>> {
    const script = this.script;
    const vm = script.vm;
    return scriptEvents<number>({
      onReply(handle, error, message) {
        if (!script.isRunning) return;
        script.push("onReply");
        vm.pushInteger(handle);
        vm.pushInteger(error);
        if (message === undefined) script.enter(2);
        else script.enterWithMessage(2, message);
      },
      onPush(id, message) {
        script.push("onPush");
        vm.pushInteger(id);
        script.enterWithMessage(1, message);
      },
      onClockReady: () => script.call("call", "OnClockReady"),
    });
  }

  private port(): Record<string, HostFunction> {
    const { script, client, options } = this;
    const vm = script.vm;
    const port = createClientPort(script.environment.protocol, this.manager);
    const world = new ScriptWorld<number, Uint8Array>(script, (id, state) => {
      script.push("setEntityState");
      vm.pushInteger(id);
      script.enterWithMessage(1, state);
    });
    this.manager.onEntities = (events) => world.apply(events);
    const optionalText = (index: number): string | undefined =>
      vm.api.lua_type(vm.L, index) === LuaType.String ? vm.textAt(index) : undefined;
    return {
      send: () => script.returnOutcome(port.send(vm.numberAt(1), script.messageAt(2), vm.numberAt(3))),
      isHeadless: () => script.returnValue(options.isHeadless),
      join: () => {
        this.hasCalledJoin = true;
        client.join(vm.numberAt(1)!, {
          room: optionalText(2),
          token: optionalText(3),
          kind: optionalText(4),
        });
        return 0;
      },
      leave: () => (client.leave(), 0),
      poseOf: () => {
        const { x, y, z, heading } = world.poseOf(vm.numberAt(1)!);
        return script.returnFloats(x, y, z, heading);
      },
      release: () => script.returnValue(client.updates.release),
      checkForUpdate: () => (client.updates.check(vm.numberAt(1)!), 0),
      applyUpdate: () => (client.updates.apply(vm.numberAt(1)!), 0),
    };
  }
}
