import { DEFAULT_SETTINGS, INT32_MAX } from "../settings.js";
import type { ValueSink } from "./adapter.js";
import { Fault, type MessageLimits } from "./fault.js";
import { KeyCollisions } from "./key-collisions.js";

/** A unit of work is about the time that it takes to store one number in a message. */
const KEY_COMPARISONS_PER_UNIT = 8;
const UNITS_PER_NESTED_MESSAGE = 10;
/** Raising `limits.upNested` raises the budget. Lowering it does not, or a few wide sub-messages would be refused. */
const LEAST_NESTED = DEFAULT_SETTINGS.limits.upNested;
/** A shorter message cannot hold enough map keys for their collisions to matter. */
const LEAST_BYTES_FOR_COLLISIONS = 1024;

/**
 * Bounds the work of decoding that a message's size does not show: filling in absent fields, and storing map keys
 * that collide. It counts work and not time, so that a message has the same fate in every run.
 */
export class DecodeBudget<Value, Bytes> {
  /** Whether the keys of this message's maps must go through `spendOnKey`. */
  countsKeys = false;
  private granted = 0;
  private remaining = 0;
  /** By the identity of their map. A map's entries can be spread over the whole message. */
  private collisions: Map<unknown, KeyCollisions> | undefined = undefined;

  constructor(
    private readonly sink: ValueSink<Value, Bytes>,
    private readonly identity: (this: void, container: Value) => unknown,
  ) {}

  /** A server's messages have no limit on their sub-messages, and so in effect have no budget. */
  start(limits: MessageLimits, size: number): void {
    const nested = limits.nested > LEAST_NESTED ? limits.nested : LEAST_NESTED;
    this.granted = nested * UNITS_PER_NESTED_MESSAGE + size;
    this.remaining = this.granted;
    this.countsKeys = size >= LEAST_BYTES_FOR_COLLISIONS && nested < INT32_MAX;
    this.collisions = undefined;
  }

  /** The work that the last message took, given how many sub-messages it had. */
  spent(nested: number): number {
    return this.granted - this.remaining + nested * UNITS_PER_NESTED_MESSAGE;
  }

  spendOnAbsentFields(work: number): Fault | undefined {
    this.remaining -= work;
    return this.remaining >= 0 ? undefined : tooMuchWork("its sub-messages leave out too many fields");
  }

  collisionsOf(map: Value): KeyCollisions {
    this.collisions ??= new Map();
    const identity = this.identity(map);
    const collisions = this.collisions.get(identity) ?? new KeyCollisions(this.sink.bucketOf);
    this.collisions.set(identity, collisions);
    return collisions;
  }

  /** Call this before the key is stored. */
  spendOnKey(collisions: KeyCollisions, key: Value): Fault | undefined {
    this.remaining -= collisions.add(this.sink.hashOf(key)) / KEY_COMPARISONS_PER_UNIT;
    return this.remaining >= 0 ? undefined : tooMuchWork("too many keys of a map collide in the hash table");
  }
}

function tooMuchWork(cause: string): Fault {
  return new Fault(
    "too-large",
    `the message takes more work to decode than limits.upNested allows: ${cause}`,
  );
}
