/**
 * A source with one line for each thing that the wrappers will add of the library. Clang rejects the lines that do not
 * compile: an ambiguous call, a copy that is deleted, a template's member that its arguments do not support.
 */

import { spell, withoutIndirection } from "../model.js";
import { conversionKey } from "../plan/conversions.js";
import { overrideKey, trampolineKey } from "../plan/overrides.js";
import {
  type Argument,
  type BoundClass,
  type Overload,
  overloadsOf,
  type Plan,
  type Mapping,
  mappingsIn,
} from "../plan/plan.js";
import { typeKey } from "../plan/scopes.js";
import { baseCall, forwardingConstructor, layoutOf, overrideHead, passed } from "./cxx.js";

export interface CompileCheckLine {
  /** The key of what to leave out if the line does not compile. */
  key: string;
  code: string;
  /** Whether `code` is statements, and not a declaration. */
  isFunction?: boolean;
}

export const COMPILE_CHECK_PRELUDE = `#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
namespace tw {
extern void* anyAddress;
template <class T> T& lvalue() { return *static_cast<T*>(anyAddress); }
template <class T> struct Items { T* data(); };
template <class T, class U> void assign(T&, U&&);
}
`;

function variableType({ mapping, passing, type }: Argument): string {
  if (passing === "scratch" || passing === "scratchCopy") return `tw::Items<${withoutIndirection(type).cpp}>`;
  if (mapping.kind === "buffer") return `std::array<${mapping.cpp}, 1>`;
  if (mapping.kind === "chars") return "std::string_view";
  if (mapping.kind === "cstring") return `const ${mapping.character} *`;
  if (mapping.kind !== "object" || (mapping.by !== "value" && mapping.by !== "reference")) return mapping.cpp;
  return mapping.by === "value" || mapping.isConst ? `std::add_const_t<${mapping.cpp}>` : mapping.cpp;
}

/** Statements that use the classes within a mapping as its codec will. */
function requirements(mapping: Mapping, isCopied: boolean): string[] {
  if (mapping.kind === "callback") {
    const { result, parameters } = mapping.signature;
    const fallback =
      result?.kind === "object" &&
      result.by !== "pointer" &&
      result.by !== "shared" &&
      result.by !== "unique";
    return [
      ...parameters.flatMap((each) => requirements(each.mapping, true)),
      ...(result ? requirements(result, true) : []),
      ...(fallback ? [`(void)${result.class.cpp}();`] : []),
    ];
  }
  return mappingsIn(mapping).flatMap((each) => {
    if (each.kind === "buffer" || each.kind === "array") {
      return [`{ using Item = ${each.items[0].cpp}; Item item{}; item = Item(); }`];
    }
    const isValue = each.kind === "object" && each.by === "value" && (isCopied || each !== mapping);
    return isValue ? [`(void)${each.cpp}(tw::lvalue<const ${each.cpp}>());`] : [];
  });
}

function compileCheckOf(overload: Overload): string {
  const { constructs, result } = overload;
  const expression = overload.invoke(
    overload.arguments.map((each) => passed(each, `tw::lvalue<${variableType(each)}>()`)),
  );
  const statements = overload.arguments.flatMap(({ mapping }) => requirements(mapping, false));
  if (overload.condition) {
    const values = overload.arguments.map((each) => `tw::lvalue<${variableType(each)}>()`);
    statements.push(`if (${overload.condition(values)}) {}`);
  }
  if (constructs) {
    const made =
      layoutOf(constructs) === "Heap"
        ? `delete new Made${expression}`
        : `(::new (&tw::lvalue<char>()) Made${expression})->~Made()`;
    statements.push(`using Made = ${constructs.cpp}; ${made};`);
  } else if (result?.kind === "object" && result.by === "value") {
    statements.push(
      `auto&& result = ${expression}; (void)${result.cpp}(std::forward<decltype(result)>(result));`,
    );
  } else {
    statements.push(`(void)(${expression});`, ...(result ? requirements(result, false) : []));
  }
  return statements.join(" ");
}

function trampolineLines(bound: BoundClass): CompileCheckLine[] {
  const { base, overrides } = bound.trampoline!;
  const key = trampolineKey(base.record!);
  const methods = overrides.map((override) => {
    const { callable, signature } = override;
    const result = spell(callable.result);
    const fallback =
      callable.result.kind === "void"
        ? ""
        : `static std::decay_t<${result}> nothing{}; return std::forward<${result}>(nothing);`;
    const needs = [
      ...signature.parameters.map(({ mapping }) => mapping),
      ...(signature.result ? [signature.result] : []),
    ].flatMap((mapping) => requirements(mapping, true));
    const body = callable.virtuality === "pure" ? fallback : `return ${baseCall(override)};`;
    return {
      key: overrideKey(base.record!, callable),
      code: `${overrideHead(override)} { ${needs.join(" ")} ${body} }`,
    };
  });
  return [
    { key, code: `struct ${bound.cpp} final : ::${base.cpp} { ${forwardingConstructor(bound)}` },
    ...methods,
    { key, code: "};" },
  ];
}

function conversionLines(overloads: Overload[]): CompileCheckLine[] {
  const lines = overloads
    .flatMap((overload) => overload.arguments)
    .flatMap(({ mapping }) =>
      mapping.kind !== "object"
        ? []
        : (mapping.sources ?? []).map((source) => ({
            key: conversionKey(mapping.class.cpp, source),
            code: `using Made = ${mapping.class.cpp}; (::new (&tw::lvalue<char>()) Made(std::move(tw::lvalue<${source.cpp}>())))->~Made();`,
            isFunction: true,
          })),
    );
  return [...new Map(lines.map((line) => [line.key, line])).values()];
}

export function compileCheckLines({ scopes }: Plan): CompileCheckLine[] {
  const trampolines = scopes.flatMap((scope) =>
    scope.class?.trampoline ? trampolineLines(scope.class) : [],
  );
  const calls = scopes
    .flatMap(overloadsOf)
    .map((overload) => ({ key: overload.key, code: compileCheckOf(overload), isFunction: true }));
  const types = scopes.flatMap((scope) => {
    const cpp = scope.class?.trampoline ? undefined : (scope.class?.cpp ?? (scope.path && scope.enum?.cpp));
    return cpp
      ? [
          {
            key: typeKey(cpp),
            code: `using Named [[maybe_unused]] = ${cpp};${scope.path ? " (void)sizeof(Named);" : ""}`,
            isFunction: true,
          },
        ]
      : [];
  });
  return [...types, ...trampolines, ...conversionLines(scopes.flatMap(overloadsOf)), ...calls];
}
