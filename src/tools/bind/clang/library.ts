import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import koffi from "koffi";
import { BindError } from "../bind-error.js";

export interface Cursor {
  kind: number;
  brand: "cursor";
}
export interface ClangType {
  kind: number;
  brand: "type";
}
type Handle<Name> = { brand: Name };
export type Unit = Handle<"unit">;
export type SourceFile = Handle<"file">;
export type Location = Handle<"location">;
export type Diagnostic = Handle<"diagnostic">;

/** `CXCursorKind` and `CXTypeKind`, from clang-c/Index.h. */
// prettier-ignore
export const CursorKind = {
  Unexposed: 1, Struct: 2, Union: 3, Class: 4, Enum: 5, Field: 6, Enumerator: 7, Function: 8, Variable: 9, Parameter: 10,
  Typedef: 20, Method: 21, Namespace: 22, Linkage: 23, Constructor: 24, Destructor: 25, Conversion: 26, TypeParameter: 27,
  ValueParameter: 28, TemplateParameter: 29, FunctionTemplate: 30, ClassTemplate: 31, PartialSpecialization: 32,
  Using: 35, TypeAlias: 36, Base: 44,
  UnexposedExpression: 100, Name: 101, Call: 103, StringLiteral: 109, Parentheses: 111,
  Final: 404, Macro: 501, MacroUse: 502, Inclusion: 503, Friend: 603,
};
// prettier-ignore
export const TypeKind = {
  Invalid: 0, Void: 2, Bool: 3, FirstUnsigned: 4, LastUnsigned: 11, FirstSigned: 13, LastSigned: 19,
  Float: 21, LongDouble: 23, Pointer: 101, Reference: 103, Rvalue: 104, Record: 105, Enum: 106,
  Function: 111, Array: 112, OpenArray: 114,
};

const OLDEST = 16;
const INSTALL = `Install libclang ${OLDEST} or later (Debian and Ubuntu: apt install libclang-19-dev; macOS: brew install llvm; Windows: winget install LLVM.LLVM), or set LIBCLANG_PATH to the library's file.`;

function usualPlaces(): string[] {
  const versions = existsSync("/usr/lib")
    ? readdirSync("/usr/lib").filter((name) => /^llvm-\d+$/.test(name))
    : [];
  return [
    ...versions
      .sort((a, b) => b.localeCompare(a, "en", { numeric: true }))
      .map((name) => `/usr/lib/${name}/lib/libclang.so`),
    "/usr/lib64/libclang.so",
    "/usr/lib/libclang.so",
    "/opt/homebrew/opt/llvm/lib/libclang.dylib",
    "/usr/local/opt/llvm/lib/libclang.dylib",
    "C:\\Program Files\\LLVM\\bin\\libclang.dll",
  ];
}

function open(): ReturnType<typeof koffi.load> {
  const given = process.env.LIBCLANG_PATH;
  // Other tools read the same variable as a folder.
  const places = given
    ? [...["so", "dylib", "dll"].map((end) => join(given, `libclang.${end}`)), given]
    : usualPlaces();
  const path = places.find((place) => existsSync(place));
  if (path === undefined)
    throw new BindError(`There is no libclang ${given ? `at ${given}` : "here"}. ${INSTALL}`);
  try {
    const library = koffi.load(path);
    // This is the newest function that we call, so a libclang that is too old fails here.
    library.symbol("clang_getUnqualifiedType");
    return library;
  } catch (error) {
    throw new BindError(`Cannot use ${path}: ${(error as Error).message}. ${INSTALL}`);
  }
}

function declare() {
  const library = open();
  const word = "uintptr_t";
  koffi.struct("Cursor", { kind: "int", extra: "int", a: word, b: word, c: word });
  koffi.struct("Type", { kind: "int", a: word, b: word });
  koffi.struct("Text", { data: word, flags: "uint" });
  koffi.struct("Location", { a: word, b: word, offset: "uint" });
  koffi.struct("Range", { a: word, b: word, begin: "uint", end: "uint" });
  koffi.struct("Token", { a: "uint", b: "uint", c: "uint", d: "uint", data: word });
  koffi.struct("Unsaved", { name: "const char *", contents: "const char *", length: "ulong" });
  koffi.proto("int ChildVisitor(Cursor child, Cursor parent, void *data)");
  koffi.proto("int FieldVisitor(Cursor field, void *data)");

  const call = <Args extends unknown[], Result>(result: string, name: string, parameters: string) =>
    library.func(`${result} clang_${name}(${parameters})`) as (...args: Args) => Result;
  const toText = call<[unknown], string | null>("const char *", "getCString", "Text");
  const disposeText = call<[unknown], void>("void", "disposeString", "Text");
  const text = <Args extends unknown[]>(name: string, parameters: string) => {
    const get = call<Args, unknown>("Text", name, parameters);
    return (...args: Args): string => {
      const held = get(...args);
      const result = toText(held) ?? "";
      disposeText(held);
      return result;
    };
  };
  const ofCursor = <Result>(result: string, name: string) => call<[Cursor], Result>(result, name, "Cursor");
  const ofType = <Result>(result: string, name: string) => call<[ClangType], Result>(result, name, "Type");
  const test = <Subject>(name: string, parameter: string) => {
    const add = call<[Subject], number>("uint", name, parameter);
    return (subject: Subject): boolean => add(subject) !== 0;
  };
  const is = (name: string) => test<Cursor>(name, "Cursor");
  const collect = <Subject>(name: string, parameters: string) => {
    const visit = call<[Subject, (found: Cursor) => number, null], number>("uint", name, parameters);
    const CONTINUE = 1;
    return (subject: Subject): Cursor[] => {
      const found: Cursor[] = [];
      visit(subject, (cursor) => (found.push(cursor), CONTINUE), null);
      return found;
    };
  };
  const unitOf = ofCursor<Unit>("void *", "Cursor_getTranslationUnit");
  const extentOf = ofCursor<unknown>("Range", "getCursorExtent");
  const tokenize = call<[Unit, unknown, unknown[], number[]], void>(
    "void",
    "tokenize",
    "void *, Range, _Out_ void **, _Out_ uint *",
  );
  const tokenText = text<[Unit, unknown]>("getTokenSpelling", "void *, Token");
  const disposeTokens = call<[Unit, unknown, number], void>("void", "disposeTokens", "void *, void *, uint");
  const tokens = (cursor: Cursor): string[] => {
    const [unit, list, count] = [unitOf(cursor), [null], [0]];
    tokenize(unit, extentOf(cursor), list, count);
    if (count[0] === 0) return [];
    const texts = (koffi.decode(list[0], "Token", count[0]) as unknown[]).map((each) =>
      tokenText(unit, each),
    );
    disposeTokens(unit, list[0], count[0]);
    return texts;
  };

  return {
    createIndex: call<[number, number], Handle<"index">>("void *", "createIndex", "int, int"),
    disposeIndex: call<[Handle<"index">], void>("void", "disposeIndex", "void *"),
    parse: call<[Handle<"index">, string, string[], number, object, number, number], Unit | null>(
      "void *",
      "parseTranslationUnit",
      "void *, const char *, const char **, int, Unsaved *, uint, uint",
    ),
    disposeUnit: call<[Unit], void>("void", "disposeTranslationUnit", "void *"),
    unitCursor: call<[Unit], Cursor>("Cursor", "getTranslationUnitCursor", "void *"),
    diagnostics: call<[Unit], Handle<"set">>("void *", "getDiagnosticSetFromTU", "void *"),
    notes: call<[Diagnostic], Handle<"set">>("void *", "getChildDiagnostics", "void *"),
    diagnosticCount: call<[Handle<"set">], number>("uint", "getNumDiagnosticsInSet", "void *"),
    diagnostic: call<[Handle<"set">, number], Diagnostic>("void *", "getDiagnosticInSet", "void *, uint"),
    disposeDiagnostic: call<[Diagnostic], void>("void", "disposeDiagnostic", "void *"),
    severity: call<[Diagnostic], number>("int", "getDiagnosticSeverity", "void *"),
    diagnosticText: text<[Diagnostic]>("getDiagnosticSpelling", "void *"),
    diagnosticLocation: call<[Diagnostic], Location>("Location", "getDiagnosticLocation", "void *"),
    expansion: call<[Location, (SourceFile | null)[], number[], number[], null], void>(
      "void",
      "getExpansionLocation",
      "Location, _Out_ void **, _Out_ uint *, _Out_ uint *, void *",
    ),
    fileName: text<[SourceFile | null]>("getFileName", "void *"),
    isInSystemHeader: test<Location>("Location_isInSystemHeader", "Location"),
    includedFile: ofCursor<SourceFile | null>("void *", "getIncludedFile"),

    children: collect<Cursor>("visitChildren", "Cursor, ChildVisitor *, void *"),
    fields: collect<ClangType>("Type_visitFields", "Type, FieldVisitor *, void *"),
    tokens,
    name: text<[Cursor]>("getCursorSpelling", "Cursor"),
    usr: text<[Cursor]>("getCursorUSR", "Cursor"),
    comment: text<[Cursor]>("Cursor_getRawCommentText", "Cursor"),
    printed: text<[Cursor, null]>("getCursorPrettyPrinted", "Cursor, void *"),
    location: ofCursor<Location>("Location", "getCursorLocation"),
    parent: ofCursor<Cursor>("Cursor", "getCursorSemanticParent"),
    lexicalParent: ofCursor<Cursor>("Cursor", "getCursorLexicalParent"),
    definition: ofCursor<Cursor>("Cursor", "getCursorDefinition"),
    referenced: ofCursor<Cursor>("Cursor", "getCursorReferenced"),
    template: ofCursor<Cursor>("Cursor", "getSpecializedCursorTemplate"),
    templateKind: ofCursor<number>("int", "getTemplateCursorKind"),
    firstDeclaration: ofCursor<Cursor>("Cursor", "getCanonicalCursor"),
    isSame: call<[Cursor, Cursor], number>("uint", "equalCursors", "Cursor, Cursor"),
    type: ofCursor<ClangType>("Type", "getCursorType"),
    resultOf: ofCursor<ClangType>("Type", "getCursorResultType"),
    access: ofCursor<number>("int", "getCXXAccessSpecifier"),
    availability: ofCursor<number>("int", "getCursorAvailability"),
    bitWidth: ofCursor<number>("int", "getFieldDeclBitWidth"),
    enumeratorValue: ofCursor<number | bigint>("int64_t", "getEnumConstantDeclValue"),
    unsignedEnumeratorValue: ofCursor<number | bigint>("uint64_t", "getEnumConstantDeclUnsignedValue"),
    enumInteger: ofCursor<ClangType>("Type", "getEnumDeclIntegerType"),
    parameterCount: ofCursor<number>("int", "Cursor_getNumArguments"),
    parameter: call<[Cursor, number], Cursor>("Cursor", "Cursor_getArgument", "Cursor, uint"),
    overloadCount: ofCursor<number>("uint", "getNumOverloadedDecls"),
    overload: call<[Cursor, number], Cursor>("Cursor", "getOverloadedDecl", "Cursor, uint"),
    isNull: is("Cursor_isNull"),
    isDefinition: is("isCursorDefinition"),
    isAnonymous: is("Cursor_isAnonymous"),
    isAnonymousMember: is("Cursor_isAnonymousRecordDecl"),
    isInlineNamespace: is("Cursor_isInlineNamespace"),
    isFunctionMacro: is("Cursor_isMacroFunctionLike"),
    isVariadic: is("Cursor_isVariadic"),
    isVirtualBase: is("isVirtualBase"),
    isScoped: is("EnumDecl_isScoped"),
    isAbstract: is("CXXRecord_isAbstract"),
    isStatic: is("CXXMethod_isStatic"),
    isConstMethod: is("CXXMethod_isConst"),
    isVirtual: is("CXXMethod_isVirtual"),
    isPure: is("CXXMethod_isPureVirtual"),
    isCopyConstructor: is("CXXConstructor_isCopyConstructor"),
    isMoveConstructor: is("CXXConstructor_isMoveConstructor"),
    isConverting: is("CXXConstructor_isConvertingConstructor"),

    spelling: text<[ClangType]>("getTypeSpelling", "Type"),
    canonical: ofType<ClangType>("Type", "getCanonicalType"),
    unqualified: ofType<ClangType>("Type", "getUnqualifiedType"),
    pointee: ofType<ClangType>("Type", "getPointeeType"),
    element: ofType<ClangType>("Type", "getArrayElementType"),
    result: ofType<ClangType>("Type", "getResultType"),
    declaration: ofType<Cursor>("Cursor", "getTypeDeclaration"),
    length: ofType<number>("int64_t", "getArraySize"),
    size: ofType<number>("int64_t", "Type_getSizeOf"),
    exceptions: ofType<number>("int", "getExceptionSpecificationType"),
    argumentCount: ofType<number>("int", "getNumArgTypes"),
    argument: call<[ClangType, number], ClangType>("Type", "getArgType", "Type, uint"),
    templateArgumentCount: ofType<number>("int", "Type_getNumTemplateArguments"),
    templateArgument: call<[ClangType, number], ClangType>(
      "Type",
      "Type_getTemplateArgumentAsType",
      "Type, uint",
    ),
    isConst: test<ClangType>("isConstQualifiedType", "Type"),
  };
}

export type Clang = ReturnType<typeof declare>;

let loaded: Clang | undefined;

export function libclang(): Clang {
  // Clang recurses deeply when it instantiates templates.
  if (loaded === undefined) koffi.config({ sync_stack_size: 16 * 1024 * 1024 });
  return (loaded ??= declare());
}
