import { createContext, runInContext } from "node:vm";
import { type AnyNode, type ImportDeclaration, parse } from "acorn";
import { COUNT_STEP, defuse, namesIn, STAND_IN } from "./defuse.js";
import { standIn } from "./stand-in.js";

/** A loop over stand-ins, which are all true, may never end. */
const MOST_STEPS = 100_000;

/** The globals that are real. */
const BUILT_INS =
  "({ Array, Boolean, Infinity, JSON, Map, Math, NaN, Number, Object, Reflect, Set, String, Symbol, WeakMap, WeakSet, undefined })";

/**
 * A bundle whose top level is never run. A variable is worked out only when something needs it, from defused
 * code, and is a stand-in if that fails.
 */
export class LazyModule {
  /** Why variables are stand-ins. */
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

  /** `packages` are the imports that are real. */
  constructor(
    private readonly source: string,
    packages: Record<string, object>,
  ) {
    this.packages = new Map(Object.entries(packages));
    this.values.set(STAND_IN, () => standIn("an object")).set(COUNT_STEP, () => this.countStep());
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
    if (!this.packages.has(source.value)) this.packages.set(source.value, standIn(String(source.value)));
    const members = this.packages.get(source.value) as Record<string, unknown>;
    for (const specifier of specifiers) {
      const value = specifier.type === "ImportSpecifier" ? members[namesIn(specifier.imported)[0]] : members;
      this.values.set(specifier.local.name, value);
    }
  }

  private valueOf(name: string): unknown {
    if (this.values.has(name)) return this.values.get(name);
    const placeholder = standIn(name);
    this.values.set(name, placeholder);
    const node = this.declarations.get(name);
    if (node === undefined) return placeholder;
    const code = defuse(this.source, node);
    this.run(name, node.type === "VariableDeclarator" ? `(${code})` : `${name} = ${code}`);
    if (typeof this.values.get(name) === "object") this.complete(name);
    return this.values.get(name);
  }

  /** Runs the statements that may add to an object, as `View.Draw = fn(...)` does. */
  private complete(name: string): void {
    for (const [statement, names] of this.statements) {
      if (!names.has(name)) continue;
      this.statements.delete(statement);
      this.run(name, defuse(this.source, statement));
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
