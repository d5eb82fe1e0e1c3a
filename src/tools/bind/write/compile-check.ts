/**
 * A source with one line for each thing that the wrappers will ask of the library. Clang rejects the lines that do not
 * compile: an ambiguous call, a copy that is deleted, a template's member that its arguments do not support.
 */

import { spell } from "../model.js";
import { overrideKey, scriptKey } from "../plan/overrides.js";
import {
  type Argument,
  type BoundClass,
  type Overload,
  overloadsOf,
  type Plan,
  type Shape,
  shapesIn,
} from "../plan/plan.js";
import { typeKey } from "../plan/scopes.js";
import { baseCall, forwardingConstructor, layoutOf, overrideHead, passed } from "./cxx.js";

export interface CompileCheckLine {
  /** What to leave out if it fails. */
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
extern void* nowhere;
template <class T> T& given() { return *static_cast<T*>(nowhere); }
template <class T, class U> void assign(T&, U&&);
}
`;

function variableType({ shape }: Argument): string {
  if (shape.kind === "converted") return `const ${shape.cpp}`;
  if (shape.kind === "buffer") return `std::array<${shape.cpp}, 1>`;
  if (shape.kind === "chars") return "std::string_view";
  if (shape.kind === "cstring") return `const ${shape.character} *`;
  if (shape.kind !== "object" || (shape.by !== "value" && shape.by !== "reference")) return shape.cpp;
  return shape.by === "value" || shape.isConst ? `std::add_const_t<${shape.cpp}>` : shape.cpp;
}

/** Statements that use the classes within a shape as its codec will. */
function requirements(shape: Shape, isCopied: boolean): string[] {
  if (shape.kind === "callback") {
    const { result, parameters } = shape.signature;
    const fallback =
      result?.kind === "object" &&
      result.by !== "pointer" &&
      result.by !== "shared" &&
      result.by !== "unique";
    return [
      ...parameters.flatMap((each) => requirements(each.shape, true)),
      ...(result ? requirements(result, true) : []),
      ...(fallback ? [`(void)${result.class.cpp}();`] : []),
    ];
  }
  return shapesIn(shape).flatMap((each) => {
    if (each.kind === "buffer" || each.kind === "array") {
      return [`{ using Item = ${each.items[0].cpp}; Item item{}; item = Item(); }`];
    }
    const isValue = each.kind === "object" && each.by === "value" && (isCopied || each !== shape);
    return isValue ? [`(void)${each.cpp}(tw::given<const ${each.cpp}>());`] : [];
  });
}

function compileCheckOf(overload: Overload): string {
  const { constructs, result } = overload;
  const expression = overload.invoke(
    overload.arguments.map((each) => passed(each, `tw::given<${variableType(each)}>()`)),
  );
  const statements = overload.arguments.flatMap(({ shape }) => requirements(shape, false));
  if (constructs) {
    const made =
      layoutOf(constructs) === "Heap"
        ? `delete new Made${expression}`
        : `(::new (&tw::given<char>()) Made${expression})->~Made()`;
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

function scriptLines(bound: BoundClass): CompileCheckLine[] {
  const { base, overrides } = bound.script!;
  const key = scriptKey(base.record!);
  const methods = overrides.map((override) => {
    const { callable, signature } = override;
    const result = spell(callable.result);
    const fallback =
      callable.result.kind === "void"
        ? ""
        : `static std::decay_t<${result}> nothing{}; return std::forward<${result}>(nothing);`;
    const needs = [
      ...signature.parameters.map(({ shape }) => shape),
      ...(signature.result ? [signature.result] : []),
    ].flatMap((shape) => requirements(shape, true));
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

export function compileCheckLines({ scopes }: Plan): CompileCheckLine[] {
  const scripts = scopes.flatMap((scope) => (scope.class?.script ? scriptLines(scope.class) : []));
  const calls = scopes
    .flatMap(overloadsOf)
    .map((overload) => ({ key: overload.key, code: compileCheckOf(overload), isFunction: true }));
  const types = scopes.flatMap((scope) => {
    const cpp = scope.class?.script ? undefined : (scope.class?.cpp ?? (scope.path && scope.enum?.cpp));
    return cpp
      ? [{ key: typeKey(cpp), code: `using Named [[maybe_unused]] = ${cpp};`, isFunction: true }]
      : [];
  });
  return [...types, ...scripts, ...calls];
}
