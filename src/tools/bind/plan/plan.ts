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
  /** Whether the enum's values are userdata, because as integers they could not choose an overload. */
  isTypedEnum?: boolean;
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
  /** The positions of the strings whose next parameter is their length, or the end of their range. */
  measured: Map<number, "length" | "range">;
}

/** A call from C++ into Lua. */
export interface Signature {
  result: Mapping | undefined;
  parameters: { mapping: Mapping; passing: "direct" | "temporary" | "updated" }[];
}

/** How a C++ type is converted to and from a Lua value. `cpp` is the type that C++ holds the value in. */
export type Mapping = { cpp: string } & (
  | { kind: "boolean" | "number" | "nil" }
  /** A `text` is a buffer that C++ fills or edits. */
  | { kind: "string" | "text"; character: string }
  | { kind: "integer"; bits: number; isSigned: boolean; isNarrowed?: boolean }
  | { kind: "enum"; scope: Scope }
  | { kind: "cstring"; character: string; isNullable: boolean }
  | { kind: "chars"; character: string; length: number }
  | { kind: "address"; isConst: boolean }
  | ObjectMapping
  | { kind: "sequence" | "array" | "optional" | "map" | "pair"; items: Mapping[] }
  | { kind: "buffer"; items: Mapping[]; isNullable: boolean }
  | { kind: "callback"; signature: Signature }
);

export interface ObjectMapping {
  kind: "object";
  class: BoundClass;
  by: "value" | "reference" | "pointer" | "owned" | "unique" | "shared";
  isConst: boolean;
  /** For a copy: whether the class has raw pointers. */
  hasPointers?: boolean;
  /** The Lua values that the class's implicit constructors take in place of an object. */
  sources?: Mapping[];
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
  /**
   * How the local variable is handed to C++. A `scratch` value or a `scratchCopy` of an object is passed by its address
   * in the scratch block, and a `format` as `"%s", text`.
   */
  passing: "direct" | "move" | "scratch" | "scratchCopy" | "data" | "array" | "format";
  /** Whether it points to the end of the argument before it, so that the two are one value in Lua. */
  endsRange?: boolean;
  /** Whether it is a string that must lie just after the argument before it, in case the two are a range. */
  followsInMemory?: boolean;
  /** Whether an out parameter is null when Lua passes nil. Its mapping is then an `optional`. */
  isNullable?: boolean;
  /** A C++ condition on the codec that has read it, and what an error says that it must be. */
  condition?: { test: (reader: string) => string; wanted: string };
  /** The type that C++ takes. */
  type: Type;
  /** How many items C++ will read or write: a number, or the position of the argument that says so. */
  length?: number | { argument: number; isGuessed?: boolean };
  effects: Effect[];
  /** Whether it is plain data whose address C++ probably stores. */
  isStored?: boolean;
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
  invoke: (args: string[]) => string;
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
  /** Whether it is tried after all others, because leaving out a result has shifted its optional arguments. */
  isLastResort?: boolean;
  /** A C++ condition on the arguments. */
  condition?(args: string[]): string;
}

export interface Member {
  kind: "Method" | "Function" | "Operator" | "Constructor" | "Field" | "Variable" | "Constant" | "Enumerator";
  name: string;
  comment: string;
  overloads: Overload[];
  assignments: Overload[];
  /** For an enumerator: its value and its enum. */
  value?: bigint;
  enum?: Scope;
}

export interface ReportEntry {
  /** A member's signature. */
  subject: string;
  /** Absent if it is bound. */
  reason?: string;
  usesHandle?: boolean;
  /** The overload that takes all its calls, as `f(int)` does for `f(short)`. */
  widerOverload?: string;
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

export function isWide(mapping: Mapping): boolean {
  return "character" in mapping && /^(wchar_t|char16_t|char32_t)$/.test(mapping.character);
}

/** Whether C++ gets a pointer to a string's characters, and no copy of them. */
export function isBorrowedString({ kind, cpp }: Mapping): boolean {
  return kind === "cstring" || (kind === "string" && cpp.includes("_view"));
}

export function overloadsOf(scope: Scope): Overload[] {
  return [...scope.members.values()].flatMap((member) => [...member.overloads, ...member.assignments]);
}
