import { type Codec, createCodec } from "../codec/codec.js";
import type { Protocol, Route } from "../codec/protocol.js";
import type { Log, LogFields } from "../log.js";
import { didYouMean } from "../nearest.js";
import type { Outcome } from "../rpc/calls.js";
import type { MessagingSettings } from "../settings.js";
import { nameOfCode } from "./code-names.js";
import { objectAdapter } from "./object-adapter.js";

// What the TypeScript client and server have in common.

/** The shape of the `Protocol` interface that `tidewire gen` writes. */
export type MessageTypes<P> = { [Name in keyof P]: { read: unknown; write: unknown } };

/** For a program without generated types. */
// oxlint-disable-next-line typescript/no-explicit-any
export type Untyped = Record<string, { read: any; write: any }>;

/** An entity's state, where the program names no type for it. */
export type AnyState = Untyped[string]["read"];

export type NameOf<P> = keyof P & string;

/** A message of the protocol with its name, such as `{ name: "E_DEMO_RSP", message: { ... } }`. */
export type Named<P extends MessageTypes<P>> = {
  [Name in NameOf<P>]: { name: Name; message: P[Name]["read"] };
}[NameOf<P>];

/** A request that ended in an error code: a game's own, or a `NetError`. A handler throws one to send its code. */
export class RequestError extends Error {
  override name = "RequestError";

  constructor(
    readonly code: number,
    /** The reply's body, if it has one. */
    readonly reply?: { name: string; message: unknown },
    message = `the request ended with ${describeCode(code)}`,
  ) {
    super(message);
  }
}

function describeCode(code: number): string {
  const name = nameOfCode(code);
  return name === undefined ? `error code ${code}` : `NetError.${name}`;
}

const idsByName = new WeakMap<Protocol, Map<string, number>>();

function idsOf(protocol: Protocol): Map<string, number> {
  if (!idsByName.has(protocol))
    idsByName.set(protocol, new Map(protocol.schema.ids.map(({ constant, id }) => [constant, id])));
  return idsByName.get(protocol)!;
}

/** Finds a message by its key in `MessageEnum`. */
export function findRoute(protocol: Protocol, name: string): Route | undefined {
  const id = idsOf(protocol).get(name);
  return id === undefined ? undefined : protocol.route(id);
}

/** Returns the function that finds a message by its key in `MessageEnum`, and throws if there is none. */
export function routeFinder(protocol: Protocol): (name: string) => Route {
  const ids = idsOf(protocol);
  return (name) => {
    const id = ids.get(name);
    if (id === undefined)
      throw new TypeError(`The protocol has no message ${name}${didYouMean(name, [...ids.keys()])}`);
    return protocol.route(id)!;
  };
}

/** A codec that warns of nothing needs no log. So all rooms can share one, which then stays in the processor's cache. */
let strictCodec: Codec<unknown, Uint8Array> | undefined;

export function objectCodec({ unknownKeys }: MessagingSettings, log: Log): Codec<unknown, Uint8Array> {
  if (unknownKeys === "warn") return createCodec(objectAdapter, unknownKeys, log);
  return (strictCodec ??= createCodec(objectAdapter, unknownKeys, () => undefined));
}

/** Throws for a mistake in the calling code, and otherwise returns 0 or a `NetError` code. */
export function checkOutcome(outcome: Outcome): number {
  if (typeof outcome === "string") throw new TypeError(outcome);
  return outcome;
}

/**
 * Logs what a game's callback throws or rejects with, so that one callback never disturbs the rest.
 * If it is asynchronous, the result resolves when it has ended.
 */
export function guarded<Args extends unknown[]>(
  log: Log,
  callback: (...args: Args) => unknown,
  ...args: Args
): Promise<unknown> | undefined {
  try {
    const result = callback(...args);
    if (isThenable(result)) return Promise.resolve(result).catch((error: unknown) => logThrown(log, error));
  } catch (error) {
    logThrown(log, error);
  }
  return undefined;
}

export function logThrown(log: Log, error: unknown, fields?: LogFields): void {
  log("error", error instanceof Error ? (error.stack ?? error.message) : String(error), undefined, fields);
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}
