import { unpackGame } from "../core/js/game-pack.js";
import { InputError } from "../core/js/input-error.js";
import { FOLLOWS_DEV } from "../core/link/frames.js";
import { ClientManager } from "../core/rpc/client-manager.js";
import { Script, type ScriptOptions } from "../script/script.js";
import { stackClientEvents, stackClientSends } from "../services/messaging/stack.js";
import * as clientServices from "../services/portable/client.js";
import * as commonServices from "../services/portable/common.js";
import { Halt } from "../vm/vm.js";
import { type ClientUpdates, withCallbacks } from "./client-updates.js";
import { GameClient, type GameClientOptions, type ReadEdit } from "./portable/game-client.js";

/** What `os.exit` throws. */
export class Exit extends Halt {
  constructor(readonly status: number) {
    super(`the script exited with status ${status}`);
  }
}

export interface ClientScriptOptions extends ScriptOptions, GameClientOptions<Uint8Array> {
  /** Only an installed game has this. */
  updates?: ClientUpdates;
}

class EntityScript extends Script {
  setEntityState(id: number, state: number): void {
    this.push("setEntityState");
    this.vm.pushInteger(id);
    this.enterWithMessage(1, state);
  }
}

/** A client's logic in Lua in WebAssembly, with its connection. */
export class ClientScript {
  readonly script: Script;
  readonly manager: ClientManager<number, Uint8Array, number>;
  readonly client: GameClient<number, Uint8Array>;

  constructor(private readonly options: ClientScriptOptions) {
    const script = (this.script = new EntityScript({
      ...options,
      output: {
        ...options.output,
        log: (level, text) => {
          options.output.log(level, text);
          if (level === "error") this.client.reportError(text);
        },
      },
      onHalt: (halt) => {
        if (!(halt instanceof Exit)) this.client.reportError(halt.message);
        this.client.leave();
        if (!(halt instanceof Exit) || halt.status === 0)
          this.client.updates.endStart(!(halt instanceof Exit), halt.message);
        options.onHalt(halt);
      },
    }));
    this.manager = new ClientManager(script.environment, stackClientEvents(script));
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
    script.boot((name) => this.openService(name), options.isHeadless ? { exit } : {});
  }

  /** Runs the entry script and `OnStart`, and then joins, unless the script has joined or left by itself. */
  start(entry: string): void {
    const { script, client } = this;
    const problem = script.load(entry);
    if (problem !== undefined) {
      script.dispose();
      client.leave();
      client.updates.endStart(true, problem);
      throw new InputError(problem);
    }
    script.withStartBudget(() => client.start());
  }

  /** Whether a call into Lua is under way. */
  isInLua(): boolean {
    return this.script.vm.guard.threads.length > 0;
  }

  /** True when nothing can happen any more: no session, no timer and no `Update`. */
  isIdle(): boolean {
    return this.script.timers.size === 0 && this.client.isIdle();
  }

  /** Whether the script has called `Client:Join` or defines `OnDisconnect`, and so may join again by itself. */
  handlesJoins(): boolean {
    return this.client.hasCalledJoin || this.script.defines("OnDisconnect");
  }

  /** What `OnStop` sends still goes out, and the callbacks of waiting requests run before the VM ends. */
  stop(reason: string): void {
    this.client.stop(reason);
    this.options.scheduler.soon(() => this.script.dispose());
  }

  private openService(name: string): object {
    const { script, client } = this;
    if (name in commonServices) return commonServices[name as keyof typeof commonServices](script);
    if (name !== "messaging") return clientServices[name as keyof typeof clientServices](client);
    const port = clientServices.messaging(client);
    return { ...port, handWritten: stackClientSends(script, port) };
  }
}
