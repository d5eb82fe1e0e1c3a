import type { Serializable, SendHandle } from "node:child_process";

/** Node's own object for a socket. Unlike a `net.Socket`, it reads nothing while it is on its way. */
export interface SocketHandle {
  readStop(): void;
  close(): void;
}

type Calls<Own> = Record<keyof Own, (request: never) => unknown>;
type RequestOf<Call extends (request: never) => unknown> = Parameters<Call>[0];

export type Handlers<Own extends Calls<Own>> = {
  [Name in keyof Own]: (
    request: RequestOf<Own[Name]>,
    /** A process that is out of file descriptors gets a call without its handle. */
    handle: SocketHandle | undefined,
  ) => ReturnType<Own[Name]> | Promise<ReturnType<Own[Name]>>;
};

/** A call has a name, and an answer has none. They share a number, which is 0 if no answer is wanted. */
type Message = [name: string, number: number, body: unknown];

/** `process` in a worker, and the worker's `ChildProcess` in the primary. */
interface Channel {
  send?(message: Serializable, handle: SendHandle, options: undefined, done: () => void): boolean;
  on(event: "message", listener: (message: unknown, handle: unknown) => void): unknown;
  on(event: "disconnect", listener: () => void): unknown;
}

/** A game's host may use the same channel, so our messages have a key of their own. */
const KEY = "tidewire";
/** What Node keeps for each message that waits, besides its bytes. */
const MESSAGE_OVERHEAD_BYTES = 256;

/** Calls between the primary and one worker. They run in the order in which they were made. */
export class Ipc<Own extends Calls<Own>, Theirs extends Calls<Theirs>> {
  /** The memory taken by what the other process has yet to read. */
  unsentBytes = 0;
  private isConnected = true;
  private readonly handlers: Partial<Handlers<Own>> = {};
  private readonly waiting = new Map<number, (answer: never) => void>();
  private lastNumber = 0;
  private batch: Message[] = [];
  private batchBytes = 0;

  constructor(private readonly channel: Channel) {
    channel.on("message", (message, handle) => {
      const batch = (message as { [KEY]?: Message[] } | null)?.[KEY] ?? [];
      // A handle belongs to the call that has ended its batch.
      for (const one of batch) this.receive(one, one === batch.at(-1) ? (handle as SocketHandle) : undefined);
    });
    channel.on("disconnect", () => this.close());
  }

  serve(handlers: Partial<Handlers<Own>>): void {
    Object.assign(this.handlers, handlers);
  }

  /** `bytes` is the size of a request that may be large. */
  tell<Name extends keyof Theirs & string>(name: Name, request: RequestOf<Theirs[Name]>, bytes = 0): void {
    this.queue([name, 0, request], bytes);
  }

  /** `done` gets undefined if the other process has gone. The caller closes the handle after that. */
  call<Name extends keyof Theirs & string>(
    name: Name,
    request: RequestOf<Theirs[Name]>,
    done: (answer: ReturnType<Theirs[Name]> | undefined) => void,
    handle?: SocketHandle,
  ): void {
    if (!this.isConnected) return done(undefined);
    this.waiting.set(++this.lastNumber, done);
    this.queue([name, this.lastNumber, request], 0);
    if (handle !== undefined) this.flush(handle);
  }

  ask<Name extends keyof Theirs & string>(
    name: Name,
    request: RequestOf<Theirs[Name]>,
  ): Promise<ReturnType<Theirs[Name]> | undefined> {
    return new Promise((resolve) => this.call(name, request, resolve));
  }

  /** The other process has gone, so no call will be answered. */
  close(): void {
    const unanswered = [...this.waiting.values()];
    this.isConnected = false;
    this.waiting.clear();
    for (const done of unanswered) done(undefined as never);
  }

  private receive([name, number, body]: Message, handle: SocketHandle | undefined): void {
    const handler = this.isConnected ? this.handlers[name as keyof Own] : undefined;
    // A worker that is still starting takes no sockets. An open copy of one would keep its connection from ending.
    if (handler === undefined) handle?.close();
    if (!this.isConnected) return;
    if (name === "") {
      const done = this.waiting.get(number)!;
      this.waiting.delete(number);
      return done(body as never);
    }
    const answer: unknown = handler?.(body as never, handle);
    if (number === 0) return;
    if (answer instanceof Promise) void answer.then((later) => this.queue(["", number, later], 0));
    else this.queue(["", number, answer], 0);
  }

  /** The messages that one event causes share a write. */
  private queue(message: Message, bytes: number): void {
    this.batchBytes += bytes + MESSAGE_OVERHEAD_BYTES;
    if (this.batch.push(message) === 1) queueMicrotask(() => this.flush(undefined));
  }

  private flush(handle: SocketHandle | undefined): void {
    const { batch, batchBytes } = this;
    this.batch = [];
    this.batchBytes = 0;
    if (batch.length === 0 || !this.isConnected) return;
    this.unsentBytes += batchBytes;
    // A write fails only if the other process has gone, which its own event reports.
    this.channel.send!(
      { [KEY]: batch },
      handle as SendHandle,
      undefined,
      () => (this.unsentBytes -= batchBytes),
    );
  }
}
