import type { ValueSource } from "./adapter.js";
import type { EnumType } from "./protocol.js";

/** What one message may not exceed. */
export interface MessageLimits {
  bytes: number;
  nested: number;
  depth: number;
}

/** Why encoding or decoding failed. The codec returns a fault and never throws, since a `try` is costly in Lua. */
export class Fault {
  /** The way from the fault back to the message's root: `.name` and `[index]` steps. */
  readonly steps: string[] = [];

  constructor(
    public kind: "invalid" | "too-large",
    public reason: string,
  ) {}

  describe(root: string): string {
    const steps = this.kind === "too-large" ? [] : [...this.steps].reverse();
    return `${root}${steps.join("")}: ${this.reason}`;
  }
}

export function unexpected<Value, Bytes>(
  source: ValueSource<Value, Bytes>,
  what: string,
  value: Value,
): Fault {
  const kind = source.asName(value) === undefined ? "" : "the string ";
  return new Fault("invalid", `expected ${what}, got ${kind}${source.describe(value)}`);
}

export function tooManyBytes(limits: MessageLimits): Fault {
  return new Fault("too-large", `the message is larger than the limit of ${limits.bytes} bytes`);
}

/** Checks the sub-message that is `count`-th in its message, `depth` levels down. */
export function checkNesting(limits: MessageLimits, count: number, depth: number): Fault | undefined {
  if (depth > limits.depth) {
    return new Fault("too-large", `the message is nested deeper than the limit of ${limits.depth} levels`);
  }
  if (count > limits.nested) {
    return new Fault(
      "too-large",
      `the message holds more than the limit of ${limits.nested} nested messages`,
    );
  }
  return undefined;
}

export function within(fault: Fault, step: string): Fault {
  fault.steps.push(step);
  return fault;
}

export function notInEnum(number: string, type: EnumType): string {
  return `${number} is not in the closed enum ${type.name}`;
}

export function missingRequired(name: string): Fault {
  return within(new Fault("invalid", "this required field is missing"), `.${name}`);
}
