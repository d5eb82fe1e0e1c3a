/** What a class offers that its header does not spell out. Clang is later asked whether each really compiles. */

import { type Callable, type Parameter, type RecordType, type Type, type Variable } from "../model.js";
import { isPolymorphic, recordType } from "./records.js";

const VOID: Type = { kind: "void", cpp: "void", isConst: false };

function parameter(name: string, type: Type, written = type.cpp): Parameter {
  return { name, type, written, hasDefault: false, defaultsToNull: false };
}

function callable(record: RecordType, name: string, rest: Partial<Callable>): Callable {
  return {
    name,
    qualified: `${record.qualified}::${name}`,
    comment: "",
    form: "constructor",
    access: "public",
    parameters: [],
    result: VOID,
    writtenResult: "void",
    isConst: false,
    isVariadic: false,
    isExplicit: true,
    isNoexcept: false,
    isConversion: false,
    isImplicit: true,
    isFriend: false,
    virtuality: "none",
    ...rest,
  };
}

const constructorOf = (record: RecordType, parameters: Parameter[]): Callable =>
  callable(record, record.name.replace(/<.*/, ""), { parameters });

export function implicitConstructors(record: RecordType): Callable[] {
  const declared = record.members().callables.filter(({ form }) => form === "constructor");
  const source: Type = {
    kind: "reference",
    to: recordType(record, true),
    cpp: `const ${record.cpp} &`,
    isConst: false,
  };
  const isCopy = ({ parameters: [first] }: Callable): boolean =>
    first?.type.kind === "reference" && first.type.to.cpp === record.cpp;
  // Inherited constructors are among those declared, and do not take the place of the default one.
  const mayHaveDefault = declared.length === 0 || record.baseRecords().length > 0 || Boolean(record.instance);
  const hasDefault = declared.some(({ parameters }) => parameters.every((each) => each.hasDefault));
  // The copy of a class that frees something would free it twice.
  const isSafeToCopy = !record.members().hasDestructor && !isPolymorphic(record) && !declared.some(isCopy);
  return [
    ...(mayHaveDefault && !hasDefault ? [constructorOf(record, [])] : []),
    ...(isSafeToCopy ? [constructorOf(record, [parameter("other", source)])] : []),
  ];
}

/** `Point(1, 2)` for `struct Point { int x, y; }`. */
export function aggregateConstructor(record: RecordType): Callable | undefined {
  const { callables, variables, templates } = record.members();
  const fields = variables.filter(({ form }) => form === "field");
  const isAggregate =
    fields.length > 0 &&
    fields.length === record.fieldTypes().length &&
    fields.every(
      ({ access, type, bits }) =>
        access === "public" && type.kind !== "array" && type.kind !== "reference" && bits === undefined,
    ) &&
    // As a parameter, a pointer to a number would be taken for a result.
    fields.every(({ type }) => type.kind !== "pointer" || type.to.kind === "record" || type.to.isConst) &&
    record.baseRecords().length === 0 &&
    !templates.some(({ isConstructor }) => isConstructor) &&
    callables.every(({ form, virtuality }) => form !== "constructor" && virtuality === "none");
  return isAggregate
    ? constructorOf(
        record,
        fields.map(({ name, type, written }) => parameter(name, type, written)),
      )
    : undefined;
}

/** The methods through which Lua uses a `std::function`, or a `unique_ptr` with a deleter of its own. */
export function standardMethods(record: RecordType): Callable[] {
  const [inner] = record.instance!.arguments;
  if (inner.kind !== "function") {
    const result: Type = { kind: "pointer", to: inner, cpp: `${inner.cpp} *`, isConst: false };
    return [callable(record, "get", { form: "method", isConst: true, result, writtenResult: result.cpp })];
  }
  const parameters = inner.parameters.map((type) => parameter("", type));
  return [
    callable(record, "operator()", {
      form: "method",
      isConst: true,
      parameters,
      result: inner.result,
      writtenResult: inner.result.cpp,
    }),
  ];
}

/** The fields of a `std::pair` that a class derives from, as a map's entry may. */
export function pairFields(record: RecordType, pair: RecordType): Variable[] {
  return ["first", "second"].map((name, index) => {
    const type = pair.instance!.arguments[index];
    const qualified = `${record.qualified}::${name}`;
    return { name, qualified, comment: "", form: "field", access: "public", type, written: type.cpp };
  });
}
