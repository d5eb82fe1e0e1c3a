import { createContext, runInContext } from "node:vm";
import { type AnyNode, type ImportDeclaration, parse } from "acorn";
import { COUNT_STEP, withoutSideEffects, namesIn, PLACEHOLDER } from "./side-effects.js";
import { placeholder } from "./placeholder.js";

/** Every placeholder is truthy, so a loop that tests one might never end. */
const MOST_STEPS = 100_000;

/** The globals that keep their real values. Any other global is a placeholder. */
const BUILT_INS =
  "({ Array, Boolean, Infinity, JSON, Map, Math, NaN, Number, Object, Reflect, Set, String, Symbol, WeakMap, WeakSet, undefined })";

/**
 * A bundle whose top level is never run. A variable is evaluated only when something needs it, from code whose
 * side effects have been removed. If that fails, the variable is a placeholder.
 */
export class LazyModule {
  /** The error of each variable that could not be evaluated. */
  readonly failures: string[] = [];
  private readonly context = createContext();
  private readonly values = new Map<PropertyKey, unknown>(
    Object.entries(runInContext(BUILT_INS, this.context) as object),
  );
  private readonly declarations = new Map<PropertyKey, AnyNode>();
  private readonly statements = new Map<AnyNode, Set<string>>();
  private readonly exports = new Map<string, string>();
  private readonly packages: Map<unknown, unknown>;
  private steps = 0;

  private readonly scope = new Proxy(Object.create(null) as object, {
    has: () => true,
    get: (_target, name) => (typeof name === "string" ? this.valueOf(name) : undefined),
    set: (_target, name, value) => (this.values.set(name, value), true),
  });

  /** `packages` are the imports that keep their real values. */
  constructor(
    private readonly source: string,
    packages: Record<string, object>,
  ) {
    this.packages = new Map(Object.entries(packages));
    this.values.set(PLACEHOLDER, () => placeholder("an object")).set(COUNT_STEP, () => this.countStep());
    for (const node of parse(source, { ecmaVersion: "latest", sourceType: "module" }).body) this.index(node);
  }

  exported(name: string): unknown {
    const local = this.exports.get(name);
    return local === undefined ? undefined : this.valueOf(local);
  }

  private index(node: AnyNode): void {
    if (node.type === "ImportDeclaration") this.indexImport(node);
    else if (node.type === "FunctionDeclaration" || node.type === "ClassDeclaration")
      this.declarations.set(node.id!.name, node);
    else if (node.type === "VariableDeclaration") {
      for (const declarator of node.declarations) {
        if (!declarator.init) continue;
        for (const name of namesIn(declarator.id))
          if (declarator.id.type === "Identifier" || !this.declarations.has(name))
            this.declarations.set(name, declarator);
      }
    } else if (node.type === "ExportNamedDeclaration") {
      for (const { exported, local } of node.specifiers)
        this.exports.set(namesIn(exported)[0], namesIn(local)[0]);
    } else this.statements.set(node, new Set(namesIn(node)));
  }

  private indexImport({ source, specifiers }: ImportDeclaration): void {
    if (!this.packages.has(source.value)) this.packages.set(source.value, placeholder(String(source.value)));
    const members = this.packages.get(source.value) as Record<string, unknown>;
    for (const specifier of specifiers) {
      const value = specifier.type === "ImportSpecifier" ? members[namesIn(specifier.imported)[0]] : members;
      this.values.set(specifier.local.name, value);
    }
  }

  private valueOf(name: string): unknown {
    if (this.values.has(name)) return this.values.get(name);
    const unknown = placeholder(name);
    this.values.set(name, unknown);
    const node = this.declarations.get(name);
    if (node === undefined) return unknown;
    const code = withoutSideEffects(this.source, node);
    this.run(name, node.type === "VariableDeclarator" ? `(${code})` : `${name} = ${code}`);
    if (typeof this.values.get(name) === "object") this.complete(name);
    return this.values.get(name);
  }

  /** Runs the statements that may add to an object, as `View.Draw = fn(...)` does. */
  private complete(name: string): void {
    for (const [statement, names] of this.statements) {
      if (!names.has(name)) continue;
      this.statements.delete(statement);
      this.run(name, withoutSideEffects(this.source, statement));
    }
  }

  private run(name: string, code: string): void {
    const outerSteps = this.steps;
    this.steps = 0;
    try {
      const run = runInContext(`(scope) => { with (scope) { ${code} } }`, this.context) as Function;
      run.call(undefined, this.scope);
    } catch (error) {
      this.failures.push(`${name}: ${String(error)}`);
    }
    this.steps = outerSteps;
  }

  private countStep(): void {
    if (++this.steps > MOST_STEPS) throw new RangeError("a loop does not end");
  }
}
