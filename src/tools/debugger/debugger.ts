import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import { InputError } from "../../core/js/input-error.js";
import type { Script } from "../../script/script.js";
import type { Observe } from "../../server/room/room.js";
import { builtFile } from "../../vm/node.js";
import { BlockingDebuggee } from "./blocking.js";
import { botFeed } from "./bot-feed.js";
import type { Debuggee } from "./debuggee.js";
import type { FromListener, ListenerData, ToListener } from "./listener.js";
import { RoomFeed } from "./room-feed.js";
import { Session } from "./session.js";
import { YieldingDebuggee } from "./yielding.js";

/** How long an editor gets to close its end, after it has been told that the game has ended. */
const LAST_MESSAGES_MS = 1000;

/** Lets one editor at a time debug a process's rooms or bots, by the Debug Adapter Protocol. */
export class Debugger {
  private readonly debuggees = new Set<Debuggee>();
  private editor: { session: Session; input: Readable } | undefined;

  private constructor(
    readonly port: number,
    private readonly folder: string,
    private readonly worker: Worker,
    private readonly channel: MessagePort,
    private readonly signal: Int32Array,
  ) {
    channel.on("message", (message: FromListener) => this.receive(message)).unref();
    worker.unref();
  }

  /** Listens on loopback. `folder` is the game's. */
  static async listen(port: number, folder: string): Promise<Debugger> {
    const { port1: channel, port2 } = new MessageChannel();
    const workerData: ListenerData = {
      port,
      channel: port2,
      signal: new Int32Array(new SharedArrayBuffer(4)),
    };
    const worker = new Worker(builtFile("../tools/debugger/listener.js"), {
      workerData,
      transferList: [port2],
    });
    const [first] = (await once(channel, "message")) as [FromListener & { type: "listening" | "failed" }];
    if (first.type === "listening")
      return new Debugger(first.port, folder, worker, channel, workerData.signal);
    await worker.terminate();
    throw new InputError(`The debugger cannot listen: ${first.reason}. Choose another --debug-port.`);
  }

  /** Makes each Lua room one that can be debugged. */
  readonly observe: Observe = (room) => ({
    onRuntime: () => {
      const { script } = room.runtime;
      if (script === undefined) return;
      const feed = new RoomFeed(room, () => this.remove(debuggee));
      const debuggee = new YieldingDebuggee(`room ${room.lease.name}`, script, this.folder, feed);
      this.add(debuggee);
    },
  });

  /** As `observe`, for the room of a replay. */
  readonly observeReplay: Observe = (room) => ({
    onRuntime: () => this.add(new BlockingDebuggee(room, this.folder, (isDone) => this.waitUntil(isDone))),
  });

  readonly addBot = (script: Script, number: number): void =>
    this.add(new YieldingDebuggee(`bot ${number}`, script, this.folder, botFeed(script)));

  private add(debuggee: Debuggee): void {
    this.debuggees.add(debuggee);
    debuggee.script.disposers.push(() => this.remove(debuggee));
    this.editor?.session.add(debuggee);
  }

  /** Blocks this thread, and answers the editor meanwhile. */
  private waitUntil(isDone: () => boolean): void {
    while (!isDone()) {
      const count = Atomics.load(this.signal, 0);
      const next = receiveMessageOnPort(this.channel);
      if (next === undefined) Atomics.wait(this.signal, 0, count);
      else this.receive(next.message as FromListener);
    }
  }

  /** Resolves once an editor has attached and set its breakpoints. */
  async attached(): Promise<void> {
    this.channel.ref();
    while (this.editor?.session.isConfigured !== true) await once(this.channel, "message");
    this.channel.unref();
  }

  async close(): Promise<void> {
    if (this.editor !== undefined) {
      this.editor.session.terminate();
      this.channel.ref();
      const timeout = AbortSignal.timeout(LAST_MESSAGES_MS);
      while (this.isOpen() && !timeout.aborted)
        await once(this.channel, "message", { signal: timeout }).catch(() => undefined);
    }
    this.channel.close();
    await this.worker.terminate();
  }

  private isOpen(): boolean {
    return this.editor !== undefined;
  }

  private remove(debuggee: Debuggee): void {
    if (this.debuggees.delete(debuggee)) this.editor?.session.remove(debuggee);
  }

  private receive(message: FromListener): void {
    // A stream would pass its data on in a later turn, which never comes while this thread is blocked.
    if (message.type === "data") this.editor!.input.emit("data", Buffer.from(message.bytes));
    else if (message.type === "opened") this.open();
    else if (message.type === "closed") {
      this.editor!.session.detach();
      this.editor = undefined;
    }
  }

  private open(): void {
    const send = (message: ToListener): void => this.channel.postMessage(message, []);
    const input = new Readable({ read: () => undefined });
    const session = new Session(this.debuggees, () => send("close"));
    session.start(
      input,
      new Writable({ write: (bytes: Buffer, _, done) => (send(new Uint8Array(bytes)), done()) }),
    );
    this.editor = { session, input };
  }
}
