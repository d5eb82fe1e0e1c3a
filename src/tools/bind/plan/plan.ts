/** What is bound and how: all that the writers need. */

import type { Callable, Enum, RecordType, Type } from "../model.js";

/** A class, a namespace or an enum, which is a table in Lua. */
export interface Scope {
  /** The name in messages and annotations. */
  name: string;
  /** A unique name that is valid in C++. */
  identifier: string;
  /** The keys that lead to it from the module's table; undefined if Lua cannot name it. */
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
  /** Whether it is plain data: it has only numbers, and no destructor. */
  isPlain: boolean;
  /** Whether C++ may come to own or to share an object of this class, or of a subclass. */
  isTransferable: boolean;
  ancestors: { class: BoundClass; isVirtual: boolean }[];
  contents: Contents[];
  /** Set on a trampoline: the generated subclass whose virtual methods call Lua. */
  trampoline?: { base: BoundClass; overrides: Override[] };
}

/**
 * How to reach the objects that are destroyed with their container. Each expression is a member access, such
 * as `GetNext()` or `next`.
 */
export interface Contents {
  class: BoundClass;
  first: string;
  next?: string;
  item?: string;
}

export interface Override {
  callable: Callable;
  /** The C++ class that declares the method. Its version runs if the Lua class has none. */
  declarer: RecordType;
  signature: Signature;
}

/** A call from C++ into Lua. */
export interface Signature {
  result: Mapping | undefined;
  parameters: { mapping: Mapping; passing: "direct" | "temporary" | "updated" }[];
}

/** How a C++ type is converted to and from a Lua value. `cpp` is the type that C++ holds the value in. */
export type Mapping = { cpp: string } & (
  | { kind: "boolean" | "number" | "string" | "text" }
  | { kind: "integer"; bits: number; isSigned: boolean; isNarrowed?: boolean }
  | { kind: "enum"; scope: Scope }
  | { kind: "cstring"; character: string; isNullable: boolean }
  | { kind: "chars"; length: number }
  | { kind: "address"; isConst: boolean }
  | ObjectMapping
  | { kind: "converted"; class: BoundClass; from: Mapping }
  | { kind: "sequence" | "array" | "buffer" | "optional" | "map" | "pair"; items: Mapping[] }
  | { kind: "callback"; signature: Signature }
);

export interface ObjectMapping {
  kind: "object";
  class: BoundClass;
  by: "value" | "reference" | "pointer" | "owned" | "unique" | "shared";
  isConst: boolean;
  /** For a copy: whether the class has raw pointers. */
  hasPointers?: boolean;
}

export type Effect =
  | "keep"
  | "keepInSlot"
  | "keepCopy"
  | "keepCopyInSlot"
  | "keepMemory"
  | "release"
  | "transfer"
  | "destroy"
  | "clear";

export interface Argument {
  name: string;
  mapping: Mapping;
  /** Whether Lua gives it. */
  isInput: boolean;
  /** Whether it comes back as an extra result. */
  isOutput: boolean;
  /** How the local variable is handed to C++. */
  passing: "direct" | "move" | "address" | "data" | "array";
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
  /** Identifies the overload, and stays the same from one parse to the next. */
  key: string;
  /** The signature as the header has it. */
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
  result?: Mapping;
  /** The position of the argument that the result may point into. */
  owner?: number;
  /** The positions of further arguments that may own the result. */
  otherOwners?: number[];
  /** The object that keeps the arguments alive. */
  receiver: "self" | "result" | "module";
  /**
   * Names the slot in which a setter keeps its last argument. The overloads of one setter share a slot for
   * each parameter type.
   */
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

export interface ReportEntry {
  /** A member's signature. */
  subject: string;
  /** Absent if it is bound. */
  reason?: string;
  usesHandle?: boolean;
  /** For a function template: the signature of each instance that is bound. */
  instances?: string[];
}

export interface Plan {
  module: string;
  headers: string[];
  scopes: Scope[];
  aliases: { path: string[]; scope: Scope }[];
  /** One for each public member of what was chosen. */
  entries: ReportEntry[];
  /** Missing features that are not members, such as a way to extend a class. */
  notes: string[];
  /** What the config asks for and does not get. */
  warnings: string[];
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

/** The mapping, and every mapping within it. */
export function mappingsIn(mapping: Mapping): Mapping[] {
  return [mapping, ...("items" in mapping ? mapping.items.flatMap(mappingsIn) : [])];
}

export function overloadsOf(scope: Scope): Overload[] {
  return [...scope.members.values()].flatMap((member) => [...member.overloads, ...member.assignments]);
}
