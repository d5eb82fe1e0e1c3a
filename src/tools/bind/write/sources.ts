/** The C++ files of a module. */

import type { Enum } from "../model.js";
import type { Plan, Scope } from "../plan/plan.js";
import { isStandard } from "../plan/records.js";
import { GENERATED, globalName, includes, indent, integerLiteral, layoutOf, quote, tag } from "./cxx.js";
import { scopeSource } from "./scope.js";

/** Files of this size repeat little work on the headers, and a large module still compiles in parallel. */
const LINES_IN_A_FILE = 12_000;

/** The warnings that a wrapper cannot avoid, because the library's own declarations cause them. */
const LIBRARY_WARNINGS = [
  "deprecated-declarations",
  "deprecated-copy",
  "delete-non-virtual-dtor",
  "overloaded-virtual",
  "ignored-qualifiers",
];

function file(lines: string[]): string {
  return `${[`// ${GENERATED}`, "", ...lines].join("\n")}\n`;
}

/** Flags may be combined, and any other enum takes only its own values. */
function enumTest({ enumerators }: Enum): string {
  const values = [...new Set(enumerators.map(({ value }) => value))].sort((a, b) => (a < b ? -1 : 1));
  if (values.length === 0) return "(static_cast<void>(value), true)";
  const [least, most] = [values[0], values.at(-1)!];
  if (most - least + 1n === BigInt(values.length))
    return `value >= ${integerLiteral(least)} && value <= ${integerLiteral(most)}`;
  const bits = values.filter((value) => value > 0n && (value & (value - 1n)) === 0n);
  const mask = bits.reduce((all, bit) => all | bit, 0n);
  const isFlags = bits.length >= 2 && values.filter((value) => (value & ~mask) !== 0n).length <= 1;
  const others = values
    .filter((value) => !isFlags || (value & ~mask) !== 0n)
    .map((value) => `value == ${integerLiteral(value)}`);
  return [...(isFlags ? [`(value & ~${mask}LL) == 0`] : []), ...others].join(" || ");
}

function description(scope: Scope, id: number): string[] {
  if (scope.enum && scope.path) {
    const body = [
      `using Type = ::${scope.enum.cpp};`,
      `static constexpr int id = ${id};`,
      `static constexpr bool isTyped = ${scope.isTypedEnum === true};`,
      `static bool allows(lua_Integer value) { return ${enumTest(scope.enum)}; }`,
    ];
    return [`struct ${tag(scope)} {`, ...indent(body), "};"];
  }
  if (!scope.class) return [];
  const { cpp, trampoline } = scope.class;
  return [
    ...(trampoline ? [`struct ${cpp};`] : []),
    `using ${tag(scope)} = tw::Bound<${globalName(scope.class)}, ${id}, tw::Layout::${layoutOf(scope.class)}>;`,
  ];
}

function publicHeader({ module, scopes }: Plan): string {
  const overloads = scopes.flatMap((scope) =>
    scope.class?.record && !scope.class.trampoline && !isStandard(scope.class.record)
      ? [`template <> struct TidewireClass<${tag(scope)}::Type> { using Class = ${tag(scope)}; };`]
      : [],
  );
  return file([
    "#pragma once",
    "",
    `#include "tidewire_bind.hpp"`,
    `#include "${module}_headers.hpp"`,
    "",
    `extern "C" TIDEWIRE_EXPORT int luaopen_${module}(lua_State* L);`,
    "",
    `namespace ${module}_lua {`,
    "",
    "namespace tw = ::tidewire::bind;",
    "",
    "extern const tw::Module tidewireModule;",
    "",
    ...scopes.flatMap(description),
    "",
    "template <class T> struct TidewireClass;",
    ...overloads,
    "",
    "template <class T>",
    "using ClassOf = tw::ConstLike<T, typename TidewireClass<std::remove_const_t<T>>::Class>;",
    "",
    `// Makes the module a global, and known to \`require\`.`,
    "void Register(lua_State* L);",
    "",
    "// Pushes an object that C++ owns, or shares.",
    "template <class T>",
    "void Push(lua_State* L, T* object) { tw::pushFromHost<tw::Pointer<ClassOf<T>>>(L, tidewireModule, object); }",
    "template <class T>",
    "void Push(lua_State* L, const std::shared_ptr<T>& object) { tw::pushFromHost<tw::Shared<ClassOf<T>>>(L, tidewireModule, object); }",
    "",
    "// The object at that index of the stack, or null if there is no reachable one of that class.",
    "template <class T>",
    "T* To(lua_State* L, int index) { return tw::readForHost<ClassOf<T>>(L, tidewireModule, index); }",
    "",
    "// Call this before an object is freed, or from its destructor. Using it from Lua is then an error.",
    "template <class T>",
    "void Destroyed(lua_State* L, T* object) { tw::reportDestroyed(L, tidewireModule, ClassOf<T>::id, tw::eraseType(object)); }",
    "",
    "// Takes the errors of callbacks that no Lua call is waiting for. They go to standard error until this is set.",
    "inline void OnError(lua_State* L, void (*report)(const char* message)) { tw::stateOf(L, tidewireModule).onError = report; }",
    "",
    `}  // namespace ${module}_lua`,
  ]);
}

function source(module: string, lines: string[], after: string[] = []): string {
  return file([
    "#ifdef __GNUC__",
    ...LIBRARY_WARNINGS.map((warning) => `#pragma GCC diagnostic ignored "-W${warning}"`),
    "#endif",
    "",
    `#include "${module}_lua.hpp"`,
    "",
    `namespace ${module}_lua {`,
    "",
    ...lines,
    `}  // namespace ${module}_lua`,
    ...after,
  ]);
}

function moduleSource({ module, scopes, aliases }: Plan): string {
  const aliasRows = aliases.map(({ path, scope }) => `{${quote(path.join("."))}, ${tag(scope)}::id},`);
  const lines = [
    ...scopes.map(({ identifier }) => `extern const tw::Scope ${identifier}_scope;`),
    "",
    "const tw::Scope* const tidewireScopes[] = {",
    ...indent(scopes.map(({ identifier }) => `&${identifier}_scope,`)),
    "};",
    ...(aliases.length > 0 ? ["const tw::Alias tidewireAliases[] = {", ...indent(aliasRows), "};"] : []),
    `const tw::Module tidewireModule = {${quote(module)}, tidewireScopes, ${aliases.length > 0 ? "tidewireAliases" : "{}"}};`,
    "",
    "void Register(lua_State* L) {",
    `  luaL_requiref(L, ${quote(module)}, luaopen_${module}, 1);`,
    "  lua_pop(L, 1);",
    "}",
    "",
  ];
  return source(module, lines, [
    "",
    `int luaopen_${module}(lua_State* L) { return tidewire::bind::open(L, ${module}_lua::tidewireModule); }`,
  ]);
}

export function sourceFiles(plan: Plan): Map<string, string> {
  const { module } = plan;
  const parts: string[][] = [[]];
  for (const scope of plan.scopes) {
    if (parts.at(-1)!.length > LINES_IN_A_FILE) parts.push([]);
    // A C library is one scope, with more lines than a call takes arguments.
    for (const line of scopeSource(scope)) parts.at(-1)!.push(line);
  }
  const headers = [
    "#pragma once",
    "",
    "// The library's own warnings are not this module's to show.",
    "#ifdef __GNUC__",
    "#pragma GCC system_header",
    "#endif",
    "",
    includes(plan.headers).trimEnd(),
  ];
  return new Map([
    [`${module}_headers.hpp`, file(headers)],
    [`${module}_lua.hpp`, publicHeader(plan)],
    [`${module}_lua.cpp`, moduleSource(plan)],
    ...parts.map((lines, index) => [`${module}_lua_${index + 1}.cpp`, source(module, lines)] as const),
  ]);
}
