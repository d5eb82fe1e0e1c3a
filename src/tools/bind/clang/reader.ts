import type { Alias, Callable, Declared, Enum, Parameter, RecordType, Type, Variable } from "../model.js";
import { accessOf, commentOf, isHiddenNamespace, isRecord, once } from "./cursors.js";
import { type Clang, type ClangType, type Cursor, CursorKind, TypeKind } from "./library.js";
import { patternOf, readBases, readMembers, requestInstantiation } from "./members.js";
import { positionOf } from "./parse.js";
import type { Probes } from "./probes.js";

const INDIRECT: Record<number, "pointer" | "reference" | "rvalue" | undefined> = {
  [TypeKind.Pointer]: "pointer",
  [TypeKind.Reference]: "reference",
  [TypeKind.Rvalue]: "rvalue",
};
/** Matches the last name of a type, and nothing in `(unnamed struct at a.h:1:1)`. */
const LAST_NAME = /\p{ID_Continue}+$/u;
/**
 * A canonical type has this exception specification for `throw()` and `noexcept(true)` too, and not for
 * `noexcept(false)`.
 */
const BASIC_NOEXCEPT = 4;
/** Matches clang's spelling of an unnamed type, whose file path may contain brackets. */
const UNNAMED_TYPE = /\(anonymous namespace\)|\((unnamed|anonymous|lambda) .*?:\d+:\d+\)/g;

/** Matches `nullptr`, `NULL`, `0` and `{}` as clang prints them, with or without a cast. */
const NULL_POINTER = /^(\w+_cast<.*>|\(.*\*\))?\(*(0L*|__null|nullptr|\{\}|\{nullptr\})\)*$/;

/** Turns one parse's cursors and types into the model. */
export class Reader {
  /** The declaration of each probe in this parse, by name. */
  readonly probeCursors = new Map<string, Cursor>();
  readonly namedHeaders = new Set<string>();
  private readonly types = new Map<string, Type>();
  private readonly records = new Map<string, RecordType>();
  private readonly enums = new Map<string, Enum>();

  constructor(
    readonly clang: Clang,
    private readonly probes: Probes,
    /** The first error in each probe of this parse, by the probe's name. */
    private readonly probeErrors: Map<string, string>,
  ) {}

  /** Looks up a probe. One that is new is added to the next parse, and has an error until then. */
  probe(code: (name: string) => string): { cursor?: Cursor; error?: string } {
    const name = this.probes.add(code);
    const cursor = this.probeCursors.get(name);
    const error = this.probeErrors.get(name);
    if (error !== undefined) return { cursor, error: `it does not compile: ${error}` };
    return cursor
      ? { cursor }
      : { error: 'it lies too many templates deep: name its class under "templates"' };
  }

  isLocal(cursor: Cursor): boolean {
    const location = this.clang.location(cursor);
    return (
      !this.clang.isInSystemHeader(location) || this.namedHeaders.has(positionOf(this.clang, location).file)
    );
  }

  private spelling(type: ClangType): string {
    return this.clang.spelling(type).replaceAll("(anonymous namespace)::", "");
  }

  /** The namespaces and classes around a declaration, outermost first. */
  scopeOf(cursor: Cursor): string[] {
    const parent = this.clang.parent(cursor);
    if (isRecord(parent)) return this.record(this.clang.type(parent)).path;
    if (parent.kind === CursorKind.Linkage || parent.kind === CursorKind.Unexposed)
      return this.scopeOf(parent);
    if (parent.kind !== CursorKind.Namespace) return [];
    return [
      ...this.scopeOf(parent),
      ...(isHiddenNamespace(this.clang, parent) ? [] : [this.clang.name(parent)]),
    ];
  }

  declared(cursor: Cursor, scope: string[], name = this.clang.name(cursor)): Declared {
    return { name, qualified: [...scope, name].join("::"), comment: commentOf(this.clang, cursor) };
  }

  type(written: ClangType): Type {
    const canonical = this.clang.canonical(written);
    const key = this.clang.spelling(canonical);
    if (!this.types.has(key)) this.types.set(key, this.readType(canonical));
    return this.types.get(key)!;
  }

  private readType(type: ClangType): Type {
    const { clang } = this;
    const { kind } = type;
    if (kind === TypeKind.Invalid) return { kind: "other", cpp: "", isConst: false };
    const common = { cpp: this.spelling(clang.unqualified(type)), isConst: clang.isConst(type) };
    const indirect = INDIRECT[kind];
    if (indirect) return { ...common, kind: indirect, to: this.type(clang.pointee(type)) };
    if (kind === TypeKind.Void) return { ...common, kind: "void" };
    if (kind === TypeKind.Bool) return { ...common, kind: "bool" };
    if (kind >= TypeKind.Float && kind <= TypeKind.LongDouble) return { ...common, kind: "float" };
    const isSigned = kind >= TypeKind.FirstSigned && kind <= TypeKind.LastSigned;
    if (isSigned || (kind >= TypeKind.FirstUnsigned && kind <= TypeKind.LastUnsigned)) {
      return { ...common, kind: "integer", bits: clang.size(type) * 8, isSigned };
    }
    if (kind === TypeKind.Enum)
      return { ...common, kind: "enum", declaration: this.enum(clang.declaration(type)) };
    if (kind === TypeKind.Record) return { ...common, kind: "record", declaration: this.record(type) };
    if (kind === TypeKind.Array || kind === TypeKind.OpenArray) {
      // In canonical form the `const` is on the array, and not on its elements.
      const to = { ...this.type(clang.element(type)), isConst: common.isConst };
      const cpp = common.isConst && to.kind !== "pointer" ? common.cpp.replace(/^const /, "") : common.cpp;
      return {
        ...common,
        cpp,
        kind: "array",
        to,
        length: kind === TypeKind.Array ? clang.length(type) : undefined,
      };
    }
    if (kind !== TypeKind.Function) return { ...common, kind: "other" };
    const parameters = Array.from({ length: clang.argumentCount(type) }, (_, index) =>
      clang.argument(type, index),
    );
    return {
      ...common,
      kind: "function",
      result: this.type(clang.result(type)),
      parameters: parameters.map((each) => this.type(each)),
    };
  }

  enum(cursor: Cursor): Enum {
    const { clang } = this;
    const key = clang.usr(cursor);
    if (this.enums.has(key)) return this.enums.get(key)!;
    const scope = this.scopeOf(cursor);
    const cpp = this.spelling(clang.canonical(clang.type(cursor)));
    const name = LAST_NAME.exec(cpp)?.[0] ?? "";
    const integer = this.type(clang.enumInteger(cursor));
    const valueOf =
      integer.kind === "integer" && integer.isSigned ? clang.enumeratorValue : clang.unsignedEnumeratorValue;
    const definition = clang.definition(cursor);
    const enumerators = (clang.isNull(definition) ? [] : clang.children(definition))
      .filter((child) => child.kind === CursorKind.Enumerator)
      .map((child) => ({ ...this.declared(child, []), value: BigInt.asIntN(64, BigInt(valueOf(child))) }));
    const path = name === "" ? [] : [...scope, name];
    const result = {
      ...this.declared(cursor, scope, name),
      cpp,
      path,
      isScoped: clang.isScoped(cursor),
      enumerators,
    };
    this.enums.set(key, result);
    return result;
  }

  record(written: ClangType): RecordType {
    const { clang } = this;
    const type = clang.unqualified(clang.canonical(written));
    const cpp = this.spelling(type);
    if (this.records.has(cpp)) return this.records.get(cpp)!;
    const cursor = clang.declaration(type);
    const scope = this.scopeOf(cursor);
    const count = clang.templateArgumentCount(type);
    const plainName = count >= 0 ? clang.name(cursor) : (LAST_NAME.exec(cpp)?.[0] ?? "");
    const name = count >= 0 ? cpp.slice(cpp.indexOf(`${plainName}<`, scope.join("::").length)) : plainName;
    const templateArguments = once(() =>
      Array.from({ length: count }, (_, index) => this.type(clang.templateArgument(type, index))),
    );
    const record: RecordType = {
      ...this.declared(cursor, scope, name),
      cpp,
      path: [...scope, name],
      isLocal: this.isLocal(cursor),
      instance:
        count < 0
          ? undefined
          : {
              template: [...scope, plainName].join("::"),
              get arguments() {
                return templateArguments();
              },
            },
      isComplete: once(() => {
        if (!clang.isNull(clang.definition(cursor)) || patternOf(clang, cursor)) return true;
        // A template that is only declared may still have a partial specialization for these arguments.
        if (count >= 0 && scope[0] !== "std") requestInstantiation(this, record, cursor);
        return false;
      }),
      canBeBase: once(
        () =>
          cursor.kind !== CursorKind.Union &&
          !clang.children(patternOf(clang, cursor) ?? cursor).some(({ kind }) => kind === CursorKind.Final),
      ),
      isAbstract: once(() => clang.isAbstract(cursor)),
      fieldTypes: once(() => clang.fields(type).map((field) => this.type(clang.type(field)))),
      baseRecords: once(() =>
        scope[0] === "std" && count >= 0
          ? []
          : readBases(this, record, cursor).filter((base) => typeof base !== "string"),
      ),
      members: once(() => readMembers(this, record, cursor)),
    };
    this.records.set(cpp, record);
    return record;
  }

  alias(cursor: Cursor, scope: string[]): Alias {
    const declared = this.declared(cursor, scope);
    return { ...declared, path: [...scope, declared.name], type: this.type(this.clang.type(cursor)) };
  }

  variable(cursor: Cursor, scope: string[]): Variable {
    const { clang } = this;
    const isField = cursor.kind === CursorKind.Field;
    const bits = isField ? clang.bitWidth(cursor) : -1;
    return {
      ...this.declared(cursor, scope),
      form: isField ? "field" : "static",
      access: accessOf(clang, cursor),
      type: this.type(clang.type(cursor)),
      written: clang.spelling(clang.type(cursor)).replace(UNNAMED_TYPE, "(unnamed)"),
      bits: bits < 0 ? undefined : bits,
    };
  }

  /** `original` is the same parameter in the template that the function is made from, if there is one. */
  parameter(cursor: Cursor, original = cursor): Parameter {
    const { clang } = this;
    // The default is read from the printed declaration, because the cursor's children also include an array's length.
    const initial = / = (.*)$/s.exec(clang.printed(original, null))?.[1];
    return {
      name: clang.name(cursor),
      type: this.type(clang.type(cursor)),
      written: clang.spelling(clang.type(cursor)),
      hasDefault: initial !== undefined,
      defaultText: initial,
      defaultsToNull: NULL_POINTER.test(initial ?? ""),
    };
  }

  /** Clang instantiates a default argument only when a call uses it, so an instance's defaults are in its template. */
  private originalParameters(callable: Cursor): Cursor[] {
    const { clang } = this;
    let original = callable;
    while (!clang.isNull(clang.template(original))) original = clang.template(original);
    if (original === callable) return [];
    return clang
      .children(clang.firstDeclaration(original))
      .filter(({ kind }) => kind === CursorKind.Parameter);
  }

  callable(cursor: Cursor, scope: string[]): Callable {
    const originals = this.originalParameters(cursor);
    const { clang } = this;
    const result = this.type(clang.resultOf(cursor));
    const isConversion = cursor.kind === CursorKind.Conversion;
    const isConstructor = cursor.kind === CursorKind.Constructor;
    const isVirtual = clang.isVirtual(cursor);
    const isFinal = isVirtual && clang.children(cursor).some((child) => child.kind === CursorKind.Final);
    const memberForm = clang.isStatic(cursor) ? "static" : "method";
    return {
      ...this.declared(cursor, scope, isConstructor ? scope.at(-1)!.replace(/<.*/, "") : undefined),
      form: isConstructor ? "constructor" : cursor.kind === CursorKind.Function ? "function" : memberForm,
      access: accessOf(clang, cursor),
      parameters: Array.from({ length: Math.max(0, clang.parameterCount(cursor)) }, (_, index) =>
        this.parameter(
          clang.parameter(cursor, index),
          originals.length === clang.parameterCount(cursor) ? originals[index] : undefined,
        ),
      ),
      result,
      writtenResult: clang.spelling(clang.resultOf(cursor)),
      isConst: clang.isConstMethod(cursor),
      isVariadic: clang.isVariadic(cursor),
      formatAttribute: clang.isVariadic(cursor)
        ? /\bformat\((\w+), \d/.exec(clang.printed(cursor, null))?.[1]
        : undefined,
      isExplicit: isConstructor && !clang.isConverting(cursor),
      isNoexcept: clang.exceptions(clang.canonical(clang.type(cursor))) === BASIC_NOEXCEPT,
      isConversion,
      isImplicit: false,
      isFriend: false,
      virtuality: isFinal ? "final" : clang.isPure(cursor) ? "pure" : isVirtual ? "virtual" : "none",
    };
  }
}
