/** Chooses the types with which each function template is instantiated. */

import {
  type Callable,
  type FunctionTemplate,
  type RecordType,
  type Type,
  withoutIndirection,
} from "../model.js";
import { splitTemplateArguments } from "../template-arguments.js";
import type { Planning } from "./planning.js";
import { isCharacter, isStandard, pointees, recordType } from "./records.js";
import type { NamedInstance } from "./rules.js";
import { toIdentifier } from "./scopes.js";

export interface Instantiation {
  /** The function, or the reason that there is none. */
  callable: Callable | string;
  /** The entry of the config that asks for it, if it is not automatic. */
  named?: NamedInstance;
}

type TemplateParameter = FunctionTemplate["parameters"][number];

/** The C++ types that hold each of Lua's values whole. */
const LUA_TYPES = ["std::string", "long long", "double", "bool"];
const MAX_COMBINATIONS = 256;

/** The bound classes that a parameter such as `const Vec<3, T>&` may take. Clang has the last word on each. */
function candidatesFor({ scopes }: Planning, { instanceOf }: TemplateParameter): RecordType[] {
  const isNumber = (text?: string): boolean => /^-?\d+$/.test(text ?? "");
  return scopes.instancesOf(instanceOf!.template).filter((record) =>
    (splitTemplateArguments(record.name)?.arguments ?? []).every((given, index) => {
      const wanted = instanceOf!.arguments.at(index);
      return !isNumber(given) || !isNumber(wanted) || given === wanted;
    }),
  );
}

/** Whether a parameter takes a bound class, so that an operator with it belongs to that class. */
export function takesBoundClass(planning: Planning, parameter: TemplateParameter): boolean {
  const type = withoutIndirection(parameter.type);
  if (type.kind === "record") return planning.scopes.isChosen(type.declaration);
  return parameter.instanceOf !== undefined && candidatesFor(planning, parameter).length > 0;
}

/**
 * Each way to give bound classes to the parameters that take an instance, by position. A parameter is skipped if
 * the explicit arguments and the parameters before it already decide its type.
 */
function deductions(
  planning: Planning,
  template: FunctionTemplate,
  explicitCount: number,
): Map<number, RecordType>[] {
  const decided = new Set(Array.from({ length: explicitCount }, (_, index) => index));
  let combinations = [new Map<number, RecordType>()];
  for (const [position, parameter] of template.parameters.entries()) {
    if (!parameter.instanceOf || parameter.mentions.every((index) => decided.has(index))) continue;
    for (const index of parameter.mentions) decided.add(index);
    const candidates = candidatesFor(planning, parameter);
    // Past the limit, a parameter gets only the classes that an earlier one has.
    const isTooMany = combinations.length * candidates.length > MAX_COMBINATIONS;
    combinations = combinations.flatMap((earlier) =>
      candidates
        .filter((record) => !isTooMany || earlier.size === 0 || [...earlier.values()].includes(record))
        .map((record) => new Map([...earlier, [position, record]])),
    );
  }
  return combinations;
}

/** The `float` of `Vec<3, float>`. */
function scalarOf(records: (RecordType | undefined)[]): Type | undefined {
  return records
    .flatMap((record) => record?.instance?.arguments ?? [])
    .find(({ kind }) => kind === "float" || kind === "integer");
}

/** The types to try for a template that takes no bound instance, and so gives C++ nothing to deduce from. */
function guessedTypes(template: FunctionTemplate, owner: RecordType | undefined): string[] {
  const { name, parameters, isConstructor, isMember } = template;
  if (!owner || !(isConstructor || /^operator\W/.test(name))) return [];
  const scalar = scalarOf([owner]);
  const only = parameters.slice(1).every(({ hasDefault }) => hasDefault) ? parameters.at(0)?.type : undefined;
  if (only?.kind === "pointer")
    return only.to.isConst ? [scalar && isCharacter(scalar) ? scalar.cpp : "char"] : [];
  if (name === "operator[]") return LUA_TYPES.slice(0, 2);
  if (scalar || !isMember) return [scalar?.cpp ?? "double"];
  // A class with a `void*` may keep the address of its argument, which would be a temporary.
  const mayKeepAddress = pointees(recordType(owner)).some(({ kind }) => kind === "void");
  return (isConstructor || name === "operator=") && only && !mayKeepAddress ? LUA_TYPES : [];
}

/** Whether the function takes an instance of a class template that is not bound, which no script could pass. */
function takesUnboundInstance({ scopes }: Planning, { parameters }: Callable): boolean {
  return parameters
    .map(({ type }) => withoutIndirection(type))
    .some(
      (type) =>
        type.kind === "record" &&
        type.declaration.instance &&
        !isStandard(type.declaration) &&
        !scopes.isChosen(type.declaration),
    );
}

function automaticInstances(
  planning: Planning,
  template: FunctionTemplate,
  owner?: RecordType,
): Instantiation[] {
  const isDeducible = template.templateParameters.every(
    ({ hasDefault, isPack }, index) =>
      hasDefault || (!isPack && template.parameters.some(({ mentions }) => mentions.includes(index))),
  );
  const takesUnbound = template.parameters.some(
    (each) =>
      each.instanceOf && !each.instanceOf.template.startsWith("std::") && !takesBoundClass(planning, each),
  );
  if (!isDeducible || !template.isDefined || takesUnbound) return [];
  return deductions(planning, template, 0).flatMap((deduceFrom) => {
    const isGuess = deduceFrom.size === 0 && !template.parameters.some((each) => each.instanceOf);
    const types = isGuess
      ? guessedTypes(template, owner)
      : [scalarOf([...deduceFrom.values(), owner])?.cpp ?? "double"];
    return types.flatMap((otherTypes): Instantiation[] => {
      const callable = template.instantiate({ explicitArguments: [], deduceFrom, otherTypes });
      if (typeof callable === "string") return [{ callable }];
      // Only where C++ itself converts without being asked does a constructor surely mean any of Lua's values.
      const isUnsure = template.isConstructor && callable.isExplicit && types === LUA_TYPES;
      return isUnsure || takesUnboundInstance(planning, callable) ? [] : [{ callable }];
    });
  });
}

/** `as<std::string>` becomes `as_string`, since no argument tells it from `as<int>`. */
function defaultName(template: FunctionTemplate, explicitArguments: string[]): string | undefined {
  const isToldByArguments = template.templateParameters
    .slice(0, explicitArguments.length)
    .every((_, index) => template.parameters.some(({ mentions }) => mentions.includes(index)));
  if (isToldByArguments || template.isConstructor) return undefined;
  return toIdentifier(`${template.name}<${explicitArguments.join(",").replace(/\w*::/g, "")}>`);
}

export function namedInstancesOf({ instances }: Planning, template: { qualified: string }): NamedInstance[] {
  return instances.filter(({ pattern }) => pattern.has(template.qualified));
}

function namedInstances(planning: Planning, template: FunctionTemplate): Instantiation[] {
  return namedInstancesOf(planning, template).flatMap((named) => {
    const { explicitArguments } = named;
    const lastType = explicitArguments.findLast((_, index) => template.templateParameters.at(index)?.isType);
    return deductions(planning, template, explicitArguments.length).map((deduceFrom) => {
      const callable = template.instantiate({
        explicitArguments,
        deduceFrom,
        otherTypes: lastType ?? "double",
      });
      const luaName = named.luaName ?? defaultName(template, explicitArguments);
      return { named, callable: typeof callable === "string" ? callable : { ...callable, luaName } };
    });
  });
}

/** The instances that the config names and, if the template is chosen, those that the bound classes call for. */
export function instancesOf(
  planning: Planning,
  template: FunctionTemplate,
  owner?: RecordType,
  isChosen = true,
): Instantiation[] {
  return [
    ...namedInstances(planning, template),
    ...(isChosen ? automaticInstances(planning, template, owner) : []),
  ];
}

/** A class's public constructors or methods of one name, with the instances of its templates that take no other instance. */
export function overloadsNamed(planning: Planning, record: RecordType, name: string): Callable[] {
  const { callables, templates } = record.members();
  const instances = templates
    .filter((template) => template.name === name && !template.parameters.some(({ instanceOf }) => instanceOf))
    .flatMap((template) => instancesOf(planning, template, record))
    .flatMap(({ callable }) => (typeof callable === "string" ? [] : [callable]));
  return [...callables, ...instances].filter((each) => each.name === name && each.access === "public");
}
