import type { Config } from "../config.js";
import type { Callable, Global } from "../model.js";
import { Patterns } from "../patterns.js";
import { splitTemplateArguments } from "../template-arguments.js";

const CHOICES = ["classes", "functions", "enums", "constants"] as const;
const LISTS = [
  "exclude",
  "takes",
  "gives",
  "keeps",
  "replaces",
  "borrows",
  "releases",
  "independent",
  "destroys",
  "clears",
  "temporary",
  "nullable",
] as const;

export type Rules = Record<
  (typeof CHOICES)[number] | (typeof LISTS)[number] | "overridable" | "contains" | "arrays",
  Patterns
>;

/** An entry of `instances` or `templates` that may name an instance of a function template. */
export interface NamedInstance {
  text: string;
  /** Matches the template's qualified name. */
  pattern: Patterns;
  explicitArguments: string[];
  /** The key, for an entry of `templates`. */
  luaName?: string;
}

export function namedInstances({ instances, templates }: Config): NamedInstance[] {
  const entries = [...instances.map((text) => [undefined, text] as const), ...Object.entries(templates)];
  return entries.map(([luaName, text]) => {
    const { name, arguments: explicitArguments } = splitTemplateArguments(text.trim()) ?? {
      name: text,
      arguments: [],
    };
    return { text, pattern: new Patterns([name]), explicitArguments, luaName };
  });
}

/** A config that chooses nothing gets everything in its own headers. */
export function createRules(config: Config): Rules {
  const choosesNothing = CHOICES.every((key) => config[key] === undefined);
  return Object.fromEntries([
    ...CHOICES.map((key) => [key, new Patterns(config[key] ?? (choosesNothing ? ["*"] : []))]),
    ...LISTS.map((key) => [key, new Patterns(config[key])]),
    ["overridable", new Patterns(config.overridable ?? ["*"])],
    ["contains", new Patterns(Object.keys(config.contains))],
    ["arrays", new Patterns(Object.keys(config.arrays))],
  ]) as Rules;
}

/**
 * A pattern that starts with `*` matches only local declarations, or else it would choose the whole C
 * library.
 */
export function chooses(
  patterns: Patterns,
  { isLocal }: Pick<Global, "isLocal">,
  ...names: string[]
): boolean {
  return patterns.find(names, (text) => isLocal || !text.startsWith("*")) !== undefined;
}

/** The names by which a pattern may mean one parameter: `Class::method(name)` and `Class::method(2)`. */
export function parameterNames({ qualified, parameters }: Callable, index: number): string[] {
  return [`${qualified}(${parameters[index].name})`, `${qualified}(${index + 1})`];
}

/** The entries that matched nothing, by setting. */
export function unusedEntries(rules: Rules): { setting: string; text: string }[] {
  return Object.entries(rules).flatMap(([setting, patterns]) =>
    patterns
      .unused()
      .filter((text) => text !== "*")
      .map((text) => ({ setting, text })),
  );
}
