/** What is bound and how: all that the writers need. */

import type { Callable, Enum, RecordType, Type } from "../model.js";

/** A class, a namespace or an enum, which is a table in Lua. */
export interface Scope {
  /** As messages and annotations name it. */
  name: string;
  /** Unique, and valid in C++. */
  identifier: string;
  /** Under the module's table. */
  path: string[] | undefined;
  comment: string;
  members: Map<string, Member>;
  class?: BoundClass;
  enum?: Enum;
}

export interface BoundClass {
  scope: Scope;
  cpp: string;
  /** Absent for an array, and for a handle to something that is no class. */
  record?: RecordType;
  isOpaque: boolean;
  /** Numbers only. */
  isPlain: boolean;
  /** Whether C++ may come to own or to share an object of this class, or of a subclass. */
  changesHands: boolean;
  ancestors: { class: BoundClass; isVirtual: boolean }[];
  contents: Contents[];
  /** Set on the subclass that calls Lua. */
  script?: { base: BoundClass; overrides: Override[] };
}

/** Expressions are suffixes, such as `GetNext()` or `next`. */
export interface Contents {
  class: BoundClass;
  first: string;
  next?: string;
  item?: string;
}

export interface Override {
  callable: Callable;
  /** Its C++ class, whose version runs if Lua has none. */
  declarer: RecordType;
  signature: Signature;
}

/** A call from C++ into Lua. */
export interface Signature {
  result: Shape | undefined;
  parameters: { shape: Shape; passing: "plain" | "lent" | "updated" }[];
}

/** How a value crosses. `cpp` is the type that C++ holds it in. */
export type Shape = { cpp: string } & (
  | { kind: "boolean" | "number" | "string" | "text" }
  | { kind: "integer"; bits: number; isSigned: boolean; isNarrowed?: boolean }
  | { kind: "enum"; scope: Scope }
  | { kind: "cstring"; character: string; isNullable: boolean }
  | { kind: "chars"; length: number }
  | { kind: "address"; isConst: boolean }
  | ObjectShape
  | { kind: "converted"; class: BoundClass; from: Shape }
  | { kind: "sequence" | "array" | "buffer" | "optional" | "map" | "pair"; items: Shape[] }
  | { kind: "callback"; signature: Signature }
);

export interface ObjectShape {
  kind: "object";
  class: BoundClass;
  by: "value" | "reference" | "pointer" | "owned" | "unique" | "shared";
  isConst: boolean;
  /** For a copy: whether it has pointers. */
  pointsOut?: boolean;
}

export type Effect =
  | "keep"
  | "keepInSlot"
  | "keepCopy"
  | "keepCopyInSlot"
  | "keepMemory"
  | "release"
  | "handOver"
  | "destroy"
  | "clear";

export interface Argument {
  name: string;
  shape: Shape;
  /** Whether Lua gives it. */
  isInput: boolean;
  /** Whether it comes back as an extra result. */
  isOutput: boolean;
  /** How the local variable is handed to C++. */
  passing: "plain" | "move" | "address" | "data" | "array";
  /** The type that C++ takes. */
  type: Type;
  /** How many items C++ will read or write: a number, or the position of the argument that says so. */
  length?: number | { argument: number };
  effects: Effect[];
  /** Whether C++ may remember its address. */
  escapes: boolean;
}

/** One way to call a member from Lua. */
export interface Overload {
  /** The same from one parse to the next. */
  key: string;
  /** As the header has it. */
  signature: string;
  comment: string;
  /** The object comes first, if there is one. */
  arguments: Argument[];
  hasSelf: boolean;
  /** Where Lua's arguments are on the stack, if not one after another from 1. */
  slots?: number[];
  /** The C++ expression, from those of the arguments. For a constructor, what follows the class's name. */
  invoke(args: string[]): string;
  constructs?: BoundClass;
  result?: Shape;
  /** The position of the argument that the result may point into. */
  owner?: number;
  /** The positions of further arguments that may own the result. */
  otherOwners?: number[];
  /** Who keeps the arguments. */
  receiver: "self" | "result" | "module";
  /** Overloads of one setter share it, for a parameter of one type. */
  slotName: string;
  /** The objects that an assignment frees, and a C++ expression for them. */
  frees?: { class: BoundClass; expression(args: string[]): string };
  /** A C++ condition on the arguments. */
  condition?(args: string[]): string;
}

export interface Member {
  kind: "Method" | "Function" | "Operator" | "Constructor" | "Field" | "Variable" | "Constant" | "Enumerator";
  name: string;
  comment: string;
  overloads: Overload[];
  assignments: Overload[];
  value?: bigint;
}

export interface Outcome {
  /** A member's signature. */
  subject: string;
  /** Absent if it is bound. */
  reason?: string;
  usesHandle?: boolean;
}

export interface Plan {
  module: string;
  headers: string[];
  scopes: Scope[];
  aliases: { path: string[]; scope: Scope }[];
  /** One for each public member of what was chosen. */
  outcomes: Outcome[];
  /** What is missing that is no member, such as a way to extend a class. */
  notes: string[];
}

/** Thrown while a member is planned, with the reason for leaving it out. */
export class Unsupported extends Error {}

/** The result, or the reason that there is none. */
export function attempt<Result extends object>(work: () => Result): Result | string {
  try {
    return work();
  } catch (error) {
    if (error instanceof Unsupported) return error.message;
    throw error;
  }
}

/** The shape, and every shape within it. */
export function shapesIn(shape: Shape): Shape[] {
  return [shape, ...("items" in shape ? shape.items.flatMap(shapesIn) : [])];
}

export function overloadsOf(scope: Scope): Overload[] {
  return [...scope.members.values()].flatMap((member) => [...member.overloads, ...member.assignments]);
}
