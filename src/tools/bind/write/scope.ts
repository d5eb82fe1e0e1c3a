/** The C++ for one class, namespace or enum: its wrappers, and the table that describes it. */

import { spell } from "../model.js";
import type { Argument, BoundClass, Contents, Member, Overload, Override, Scope } from "../plan/plan.js";
import { storedResult } from "../plan/overrides.js";
import { toIdentifier, unique } from "../plan/scopes.js";
import {
  baseCall,
  declarable,
  forwardingConstructor,
  indent,
  integerLiteral,
  overrideArguments,
  overrideHead,
  quote,
  signatureCodecs,
  tag,
} from "./cxx.js";
import { type SlotNamer, wrapper } from "./wrapper.js";

const SPECIAL_NAMES: Record<string, string | undefined> = {
  "()": "construct",
  "[]": "item",
  "[]=": "assign_item",
};

/** What Lua must give for an argument, where the C++ signature does not show that. */
function wantedFor(argument: Argument, args: Argument[]): string | undefined {
  const { name, mapping, length, condition } = argument;
  if (!argument.isInput) return undefined;
  if (condition !== undefined) return condition.wanted;
  if (mapping.kind === "object" && !mapping.isConst && /^out(?![a-z])|^result$/.test(name))
    return "an object to fill";
  if (length === undefined) return undefined;
  const count = typeof length === "number" ? length : args[length.argument].name;
  if (mapping.kind === "buffer") return `a table of at least ${count} items`;
  if (mapping.kind === "text") return `a string that is shorter than ${count}`;
  return mapping.kind === "cstring" ? `a string of at least ${count} characters` : `at least ${count} bytes`;
}

/** An overload as an error message lists it. */
function expectedText({ signature, arguments: args }: Overload): string {
  const ranges = args.flatMap(({ endsRange, passing, name }, index) =>
    endsRange && passing === "direct" ? [`, with one value for ${args[index - 1].name} and ${name}`] : [],
  );
  const wanted = args.flatMap((argument) => {
    const text = wantedFor(argument, args);
    return text === undefined ? [] : `, with ${text} for ${argument.name || "the pointer"}`;
  });
  return [signature, ...ranges, ...wanted].join("");
}

/** The values that Lua gets. A string that comes with its length or its end need not have a zero after it. */
function luaArguments(override: Override): string[] {
  const values = overrideArguments(override);
  return values.flatMap((value, index) => {
    if (override.measured.get(index - 1) === "range") return [];
    return override.measured.has(index) ? [`tw::measuredText(${value}, ${values[index + 1]})`] : [value];
  });
}

function overrideMethod(override: Override, position: number): string[] {
  const { callable, signature } = override;
  const isPure = callable.virtuality === "pure";
  const stored = storedResult(callable);
  const store = `tidewireResult${position}`;
  const result = spell(callable.result);
  const values = [quote(callable.name), String(isPure), ...luaArguments(override)].join(", ");
  const call = `tidewireTrampoline.call<${stored?.cpp ?? result}, ${signatureCodecs(signature)}>(${values})`;
  const otherwise = isPure
    ? `tidewireTrampoline.fallback<${result}>(${!callable.isNoexcept})`
    : baseCall(override);
  const body = signature.result
    ? [
        `if (auto result = ${call}) return ${stored ? `${store} = ` : ""}std::move(*result);`,
        `return ${otherwise};`,
      ]
    : [isPure ? `${call};` : `if (!${call}) ${otherwise};`];
  return [
    ...(stored ? [`mutable ${declarable(stored.cpp)} ${store}{};`] : []),
    `${overrideHead(override)} {`,
    ...indent(body),
    "}",
  ];
}

function trampolineClass(bound: BoundClass): string[] {
  const { base, overrides } = bound.trampoline!;
  const body = [
    "tw::Trampoline tidewireTrampoline;",
    forwardingConstructor(bound),
    ...overrides.flatMap(overrideMethod),
  ];
  return [`struct ${bound.cpp} final : ::${base.cpp} {`, ...indent(body), "};", ""];
}

function contentsStatement({ class: { scope }, first, next, item }: Contents): string {
  if (next === undefined) return `tw::listObjects<${tag(scope)}>(invalidated, self.${first});`;
  return `for (auto* each = self.${first}; each; each = each->${next}) tw::listObjects<${tag(scope)}>(invalidated, each${item ? `->${item}` : ""});`;
}

function contentsFunction({ scope, contents }: BoundClass): string[] {
  const body = [
    `auto& self = *static_cast<${tag(scope)}::Type*>(object);`,
    ...contents.map(contentsStatement),
  ];
  return ["void contents(tw::InvalidationList& invalidated, void* object) {", ...indent(body), "}", ""];
}

function classFields(bound: BoundClass): string[] {
  const { scope, ancestors, contents, trampoline } = bound;
  return [
    `tw::traits<${tag(scope)}>()`,
    ancestors.length > 0 ? `${scope.identifier}_code::ancestors` : "{}",
    contents.length > 0 ? `${scope.identifier}_code::contents` : "nullptr",
    ...(trampoline ? [`${tag(trampoline.base.scope)}::id`] : []),
  ];
}

function array(declaration: string, rows: string[]): string[] {
  return rows.length === 0
    ? []
    : [`constexpr ${declaration}[] = {`, ...indent(rows.map((row) => `${row},`)), "};"];
}

export function scopeSource(scope: Scope): string[] {
  const bound = scope.class;
  const names = new Set<string>();
  const slots = new Map<string, string>();
  const slotNamer: SlotNamer = (name) => {
    if (!slots.has(name)) slots.set(name, `&setterSlots[${slots.size}]`);
    return slots.get(name)!;
  };
  const wrappers: string[] = [];

  const row = (member: Member): string => {
    const { kind, name, overloads, assignments } = member;
    if (kind === "Enumerator")
      return `{tw::Kind::Enumerator, ${quote(name)}, "", nullptr, nullptr, ${integerLiteral(member.value!)}${member.enum!.isTypedEnum ? `, ${tag(member.enum!)}::id` : ""}}`;
    const functions = [overloads, assignments]
      .filter((each) => each.length > 0)
      .map((each, index) => {
        const identifier = unique(
          names,
          `${index === 0 ? "wrap" : "assign"}_${SPECIAL_NAMES[name] ?? toIdentifier(name).replace(/^_+/, "")}`,
        );
        wrappers.push(...wrapper(identifier, name, each, slotNamer));
        return identifier;
      });
    const signatures = [...new Set(overloads.map(expectedText))].join("\n");
    return `{tw::Kind::${kind}, ${quote(name)}, ${quote(signatures)}, ${functions.join(", ")}}`;
  };
  const rows = [...scope.members.values()].map(row);
  const ancestors = (bound?.ancestors ?? []).map(
    (each) => `tw::ancestor<${tag(scope)}, ${tag(each.class.scope)}>(${each.isVirtual})`,
  );
  const code = [
    ...(slots.size > 0 ? [`char setterSlots[${slots.size}];`, ""] : []),
    ...wrappers,
    ...(bound?.contents.length ? contentsFunction(bound) : []),
    ...array("tw::Member members", rows),
    ...array("tw::Ancestor ancestors", ancestors),
  ];
  const fields = [
    quote(scope.name),
    scope.path ? quote(scope.path.join(".")) : "nullptr",
    rows.length > 0 ? `${scope.identifier}_code::members` : "{}",
    ...(bound ? classFields(bound) : []),
    ...(scope.isTypedEnum ? ["{tw::Layout::Enum}"] : []),
  ];
  return [
    ...(bound?.trampoline ? trampolineClass(bound) : []),
    ...(code.length > 0
      ? ["namespace {", `namespace ${scope.identifier}_code {`, "", ...code, "", "}", "}", ""]
      : []),
    `extern const tw::Scope ${scope.identifier}_scope;`,
    `const tw::Scope ${scope.identifier}_scope = {${fields.join(", ")}};`,
    "",
  ];
}
