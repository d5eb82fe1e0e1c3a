/** What the headers declare, with nothing of libclang or of Lua in it. */

/** `cpp` is the canonical spelling, without a `const` of its own. */
export type Type = { cpp: string; isConst: boolean } & (
  | { kind: "void" | "bool" | "float" | "other" }
  | { kind: "integer"; bits: number; isSigned: boolean }
  | { kind: "enum"; declaration: Enum }
  | { kind: "record"; declaration: RecordType }
  | { kind: "pointer" | "reference" | "rvalue"; to: Type }
  /** Only an array parameter may lack its length. */
  | { kind: "array"; to: Type; length: number | undefined }
  | { kind: "function"; result: Type; parameters: Type[] }
);

export interface Declared {
  name: string;
  /** The name with its namespaces and classes, which the config's patterns match. */
  qualified: string;
  comment: string;
}

export type Access = "public" | "protected" | "private";

export interface Parameter {
  name: string;
  type: Type;
  /** The type as the header spells it. */
  written: string;
  hasDefault: boolean;
  defaultsToNull: boolean;
  /** The default as clang prints it. */
  defaultText?: string;
}

export interface Callable extends Declared {
  form: "constructor" | "method" | "static" | "function";
  access: Access;
  parameters: Parameter[];
  result: Type;
  writtenResult: string;
  isConst: boolean;
  isVariadic: boolean;
  /** The `printf` of a variadic function's `__attribute__((format(printf, 1, 2)))`. */
  formatAttribute?: string;
  isExplicit: boolean;
  isNoexcept: boolean;
  isConversion: boolean;
  /** Whether the compiler declares it, as it does a default constructor. */
  isImplicit: boolean;
  /** Whether only argument-dependent lookup finds it. */
  isFriend: boolean;
  virtuality: "none" | "virtual" | "pure" | "final";
  /** For an instance of a template: the arguments that a call must give, with their brackets. */
  templateArguments?: string;
  /** The name that the config or the template's arguments give it in Lua. */
  luaName?: string;
}

/** Which instance of a function template is wanted. */
export interface TemplateRequest {
  explicitArguments: string[];
  /** The classes from which C++ deduces further arguments, by the position of the parameter that takes each. */
  deduceFrom: Map<number, RecordType>;
  /** The type for each type parameter that is still undecided. */
  otherTypes: string;
}

export interface FunctionTemplate extends Declared {
  isConstructor: boolean;
  isMember: boolean;
  isConst: boolean;
  isDefined: boolean;
  templateParameters: { isType: boolean; hasDefault: boolean; isPack: boolean }[];
  parameters: (Parameter & {
    /** The positions of the template parameters that its type depends on. */
    mentions: number[];
    /** For a type such as `const Vec<3, T>&`. */
    instanceOf?: { template: string; arguments: string[] };
  })[];
  /** Returns the function that C++ would call, or the reason that there is none. */
  instantiate(request: TemplateRequest): Callable | string;
}

export interface Variable extends Declared {
  form: "field" | "static" | "macro";
  access: Access;
  type: Type;
  written: string;
  bits?: number;
  /** Whether it is a macro whose value is a string literal. */
  isLiteral?: boolean;
}

export interface Enum extends Declared {
  cpp: string;
  /** The qualified name in parts, which is empty for an unnamed enum. */
  path: string[];
  isScoped: boolean;
  enumerators: { name: string; value: bigint; comment: string }[];
}

export interface Base {
  record: RecordType;
  isVirtual: boolean;
  access: Access;
}

export interface Members {
  callables: Callable[];
  variables: Variable[];
  records: RecordType[];
  enums: Enum[];
  aliases: Alias[];
  templates: FunctionTemplate[];
  /** The public members that could not be read, for the report. */
  unread: (Declared & { reason: string })[];
  hasDestructor: boolean;
}

export interface RecordType extends Declared {
  cpp: string;
  path: string[];
  isComplete(): boolean;
  /** False for a union and for a final class. */
  canBeBase(): boolean;
  isAbstract(): boolean;
  /** Whether it comes from the named headers, or from any that is not the system's. */
  isLocal: boolean;
  instance?: { template: string; arguments: Type[] };
  /** The types of all its fields. Unlike `members`, this never costs another parse. */
  fieldTypes(): Type[];
  baseRecords(): Base[];
  members(): Members;
}

export interface Alias extends Declared {
  path: string[];
  type: Type;
}

/** Something at namespace level. It is read only if it is chosen. */
export type Global = { qualified: string; path: string[]; isLocal: boolean } & (
  | { kind: "record"; read(): RecordType }
  | { kind: "alias"; read(): Alias }
  | { kind: "enum"; read(): Enum }
  | { kind: "function"; read(): Callable }
  | { kind: "variable"; read(): Variable | undefined }
  | { kind: "functionTemplate"; read(): FunctionTemplate }
  | { kind: "classTemplate"; memberNames(): string[] }
  | { kind: "variableTemplate" }
);

export function spell(type: Type): string {
  if (!type.isConst) return type.cpp;
  return type.kind === "pointer" ? `std::add_const_t<${type.cpp}>` : `const ${type.cpp}`;
}

export function isIndirect(type: Type): type is Type & { kind: "pointer" | "reference" | "rvalue" } {
  return type.kind === "pointer" || type.kind === "reference" || type.kind === "rvalue";
}

export function withoutIndirection(type: Type): Type {
  return isIndirect(type) ? type.to : type;
}
