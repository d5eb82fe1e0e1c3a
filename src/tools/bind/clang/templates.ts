/**
 * Has clang substitute template arguments, which libclang has no call for. A probe copies a template's parameters onto
 * a function of our own, whose result is a function type made of the types that we want to know. Calling it makes
 * clang deduce the template's arguments and substitute them.
 */

import {
  type Callable,
  type FunctionTemplate,
  isIndirect,
  type RecordType,
  type TemplateRequest,
  type Type,
} from "../model.js";
import { splitTemplateArguments } from "../template-arguments.js";
import { definitionOf, isHiddenNamespace } from "./cursors.js";
import { type Clang, type ClangType, type Cursor, CursorKind, TypeKind } from "./library.js";
import type { MemberReader } from "./member-reader.js";
import { HELPERS } from "./probes.js";

/** An instance of a class template, and the definition that it was made from. */
export interface Instance {
  record: RecordType;
  pattern: Cursor;
}

/** A question for clang: what are `types`, once the template parameters are deduced? */
interface Substitution {
  /** The declaration in whose namespace the types are written. */
  context: Cursor;
  /** The class in which they are written. */
  owner?: RecordType;
  templateParameters: string[];
  /** Each a parameter's type as written, and the type of the argument to deduce from. */
  deductions: [string, string][];
  explicitArguments: string[];
  types: string[];
}

const TEMPLATE_PARAMETERS = new Set([
  CursorKind.TypeParameter,
  CursorKind.ValueParameter,
  CursorKind.TemplateParameter,
]);

function templateParametersOf(clang: Clang, template: Cursor): Cursor[] {
  return clang.children(template).filter(({ kind }) => TEMPLATE_PARAMETERS.has(kind));
}

function namespaceOf(clang: Clang, cursor: Cursor): string[] {
  const parent = clang.parent(cursor);
  if (clang.isNull(parent)) return [];
  return [...namespaceOf(clang, parent), ...(isHiddenNamespace(clang, parent) ? [] : [clang.name(parent)])];
}

/** Declares `${name}_types`, a pointer to a function whose parameters have the wanted types. */
function substitutionCode(clang: Clang, name: string, substitution: Substitution): string {
  const { context, owner, templateParameters, deductions, explicitArguments, types } = substitution;
  const namespace = namespaceOf(clang, context).join("::");
  // Deriving from the class brings its typedefs into scope.
  const base = owner?.canBeBase() ? ` : ::${owner.cpp}` : "";
  const scope = `struct ${name}_scope${base} { template <${templateParameters.join(", ")}> static auto tidewire_types(${deductions.map(([written]) => written).join(", ")}) -> void (*)(${types.join(", ")}); };`;
  const values = deductions.map(([, given]) => `${HELPERS}::value<${given}>()`);
  const call = `${namespace}::${name}_scope::tidewire_types<${explicitArguments.join(", ")}>(${values.join(", ")})`;
  return `${namespace === "" ? scope : `namespace ${namespace} { ${scope} }`} using ${name}_types = decltype(${call});`;
}

function parameterName(clang: Clang, parameter: Cursor, index: number): string {
  return clang.name(parameter) || `TidewireUnnamed${index}`;
}

/** Within a partial specialization, clang spells the class's own parameters by position, as `type-parameter-0-1`. */
function withParameterNames(clang: Clang, written: string, pattern: Cursor): string {
  return written.replace(/type-parameter-\d+-(\d+)/g, (whole, position: string) => {
    const parameter = templateParametersOf(clang, pattern).at(Number(position));
    return parameter ? parameterName(clang, parameter, Number(position)) : whole;
  });
}

/** The part of a substitution that deduces a class template's parameters from its instance. */
function deduceClass(
  clang: Clang,
  { record, pattern }: Instance,
): Pick<Substitution, "templateParameters" | "deductions"> {
  const parameters = templateParametersOf(clang, pattern).map((cursor, index) => {
    const name = parameterName(clang, cursor, index);
    const printed = clang.printed(cursor, null).replace(/ = .*/s, "");
    const declaration = clang.name(cursor) === "" ? `${printed} ${name}` : printed;
    return { name, declaration, use: printed.includes("...") ? `${name}...` : name };
  });
  const specialized =
    pattern.kind === CursorKind.PartialSpecialization
      ? splitTemplateArguments(withParameterNames(clang, clang.spelling(clang.type(pattern)), pattern))!
          .arguments
      : parameters.map(({ use }) => use);
  return {
    templateParameters: parameters.map(({ declaration }) => declaration),
    deductions: [[`::${record.instance!.template}<${specialized.join(", ")}>*`, `${record.cpp}*`]],
  };
}

/** Returns what a type that is written in a class template is in one instance, or the reason that it is unknown. */
export function substituteType(
  reader: MemberReader,
  instance: Instance,
  written: ClangType,
): Type[] | string {
  const { clang } = reader;
  const deduction = deduceClass(clang, instance);
  const text = withParameterNames(clang, clang.spelling(written), instance.pattern);
  const isPack = deduction.templateParameters.some(
    (each) => each.includes("...") && new RegExp(`^${/\w+$/.exec(each)![0]}\\b`).test(text),
  );
  const substitution = {
    ...deduction,
    context: instance.pattern,
    explicitArguments: [],
    // A base's name needs no `typename`, and a parameter's type does.
    types: [
      `${/>::\w+$/.test(text) && !text.startsWith("typename") ? "typename " : ""}${text}*${isPack ? "..." : ""}`,
    ],
  };
  const { cursor, error } = reader.probe(
    (name) => `${substitutionCode(clang, name, substitution)} using ${name} = ${name}_types;`,
  );
  if (error !== undefined) return error;
  const listed = clang.pointee(clang.canonical(clang.type(cursor!)));
  return Array.from({ length: clang.argumentCount(listed) }, (_, index) =>
    reader.type(clang.pointee(clang.argument(listed, index))),
  );
}

function calledFunction(clang: Clang, cursor: Cursor): Cursor | undefined {
  // A call whose function is in brackets refers to nothing, and the name within the brackets does.
  const isReference = cursor.kind === CursorKind.Call || cursor.kind === CursorKind.Name;
  if (isReference && !clang.isNull(clang.referenced(cursor))) return clang.referenced(cursor);
  return clang
    .children(cursor)
    .map((child) => calledFunction(clang, child))
    .find((found) => found !== undefined);
}

/** Returns the function that C++ calls for arguments of the substituted types, or the reason that there is none. */
function resolveCall(
  reader: MemberReader,
  substitution: Substitution,
  count: number,
  call: (args: string[], types: string[]) => string,
): Cursor | string {
  const { clang } = reader;
  const { cursor, error } = reader.probe((name) => {
    const types = Array.from(
      { length: count },
      (_, index) => `${HELPERS}::Parameter<${index}, ${name}_types>::Type`,
    );
    const args = types.map((type) => `${HELPERS}::value<${type}>()`);
    return `${substitutionCode(clang, name, substitution)} using ${name} = decltype(${call(args, types)});`;
  });
  const called = error === undefined ? calledFunction(clang, cursor!) : undefined;
  return called ?? error ?? "C++ calls no function for these types";
}

const objectOf = (record: RecordType, isConst: boolean): string =>
  `${HELPERS}::value<${isConst ? "const " : ""}${record.cpp}&>()`;

/** Reads a conversion operator of a class template whose type depends on the template's arguments. */
export function readDependentConversion(
  reader: MemberReader,
  instance: Instance,
  cursor: Cursor,
): Callable | string {
  const { clang } = reader;
  const { record } = instance;
  const substitution = {
    ...deduceClass(clang, instance),
    context: cursor,
    owner: record,
    explicitArguments: [],
    types: [withParameterNames(clang, clang.spelling(clang.resultOf(cursor)), instance.pattern)],
  };
  const self = objectOf(record, clang.isConstMethod(cursor));
  const called = resolveCall(reader, substitution, 1, (_, [type]) => `${self}.operator ${type}()`);
  return typeof called === "string" ? called : reader.callable(called, record.path);
}

/** The class template that a parameter takes an instance of, as in `const Vec<3, T>&`. */
function instanceOf(
  reader: MemberReader,
  parameter: Cursor,
): FunctionTemplate["parameters"][number]["instanceOf"] {
  const { clang } = reader;
  const type = clang.canonical(clang.type(parameter));
  const pointee = clang.pointee(type);
  const target = clang.unqualified(pointee.kind === TypeKind.Invalid ? type : pointee);
  const template = clang.declaration(target);
  if (template.kind !== CursorKind.ClassTemplate) return undefined;
  return {
    template: [...reader.scopeOf(template), clang.name(template)].join("::"),
    arguments: splitTemplateArguments(clang.spelling(target))?.arguments ?? [],
  };
}

/**
 * Reads a function template. `owner` is the class that has it as a member or a friend. With `enclosing`, the cursor is
 * a friend within a class template, whose parameters it shares; it then need not have any of its own.
 */
export function readFunctionTemplate(
  reader: MemberReader,
  cursor: Cursor,
  scope: string[],
  {
    owner,
    enclosing,
    isFriend = false,
  }: { owner?: RecordType; enclosing?: Instance; isFriend?: boolean } = {},
): FunctionTemplate {
  const { clang } = reader;
  const isConstructor = clang.templateKind(cursor) === CursorKind.Constructor;
  const declared = reader.declared(
    cursor,
    scope,
    isConstructor ? scope.at(-1)!.replace(/<.*/, "") : undefined,
  );
  const templateParameters = templateParametersOf(clang, cursor).map((each) => {
    const printed = clang.printed(each, null).replaceAll("\n", " ");
    const isType = each.kind === CursorKind.TypeParameter;
    const hasDefault = printed.includes(" = ");
    return {
      name: clang.name(each),
      printed,
      isType,
      hasDefault,
      isPack: !hasDefault && printed.includes("..."),
    };
  });
  const parameters = clang
    .children(cursor)
    .filter(({ kind }) => kind === CursorKind.Parameter)
    .map((each) => {
      const parameter = reader.parameter(each);
      if (enclosing) parameter.written = withParameterNames(clang, parameter.written, enclosing.pattern);
      const words: string[] = parameter.written.match(/\w+/g) ?? [];
      const mentions = templateParameters.flatMap(({ name }, index) => (words.includes(name) ? [index] : []));
      return {
        ...parameter,
        mentions,
        instanceOf: mentions.length > 0 ? instanceOf(reader, each) : undefined,
      };
    });
  const isMember = owner !== undefined && !isFriend;
  const isConst = clang.isConstMethod(cursor);

  function call(args: string[], explicit: string): string {
    const list = `(${args.join(", ")})`;
    if (isConstructor) return `::${owner!.cpp}${list}`;
    if (isMember) return `${objectOf(owner, isConst)}.${declared.name}${explicit}${list}`;
    return `${isFriend ? declared.name : `(::${declared.qualified}${explicit})`}${list}`;
  }

  function instantiate({ explicitArguments, deduceFrom, otherTypes }: TemplateRequest): Callable | string {
    const outer = enclosing && deduceClass(clang, enclosing);
    const substitution: Substitution = {
      context: cursor,
      owner,
      templateParameters: [
        ...templateParameters.map(({ printed, isType, hasDefault, isPack }) =>
          isType && !hasDefault && !isPack ? `${printed} = ${otherTypes}` : printed,
        ),
        ...(outer?.templateParameters ?? []),
      ],
      deductions: [
        ...[...deduceFrom].map(([position, { cpp }]): [string, string] => {
          const { written, type } = parameters[position];
          return [
            written,
            cpp + (isIndirect(type) ? { pointer: "*", reference: "&", rvalue: "&&" }[type.kind] : ""),
          ];
        }),
        ...(outer?.deductions ?? []),
      ],
      explicitArguments,
      types: parameters.map(({ written }) => written),
    };
    const pack = templateParameters.findIndex(({ isPack }) => isPack);
    const packLength = pack < 0 ? 0 : Math.max(0, explicitArguments.length - pack);
    const count = parameters.reduce(
      (sum, { written }) => sum + (written.endsWith("...") ? packLength : 1),
      0,
    );
    // C++ has no way to give template arguments to a constructor, or to a function that only its arguments find.
    const explicit =
      explicitArguments.length === 0 || isConstructor || isFriend ? "" : ` <${explicitArguments.join(", ")}>`;
    const called = resolveCall(reader, substitution, count, (args) => call(args, explicit));
    if (typeof called === "string") return called;
    const callable = reader.callable(called, isMember ? scope : reader.scopeOf(called));
    return { ...callable, comment: declared.comment, isFriend, templateArguments: explicit };
  }

  return {
    ...declared,
    isConstructor,
    isMember,
    isConst,
    isDefined: definitionOf(clang, cursor) !== undefined,
    templateParameters,
    parameters,
    instantiate,
  };
}
