import type { Chunk, Identifier, Node, Statement } from "luaparse";

/** One local variable. */
export interface Local {
  /** The number of functions around its declaration. */
  depth: number;
  /** Whether a `for` loop counts with it, or has it as its first variable. */
  controlsLoop: boolean;
}

export interface ScopeVisitor {
  onNode: (node: Node) => void;
  onAssignment: (name: Identifier, local: Local) => void;
  /** A function has ended. Its upvalues are the outer locals that it, or a function inside it, uses. */
  onFunction: (node: Node, upvalues: number) => void;
}

const isNode = (value: unknown): value is Node =>
  typeof value === "object" && value !== null && "type" in value;

/** Visits each node of a script, and resolves its names by Lua's rules of scope. */
export function walkScopes(chunk: Chunk, visitor: ScopeVisitor): void {
  const scopes: Map<string, Local>[] = [];
  const upvalues: Set<Local>[] = [];

  function declare(names: Node[], isLoop = false): void {
    for (const [index, node] of names.entries()) {
      if (node.type === "Identifier")
        scopes.at(-1)!.set(node.name, { depth: upvalues.length, controlsLoop: isLoop && index === 0 });
    }
  }

  const resolve = ({ name }: Identifier): Local | undefined =>
    scopes.findLast((scope) => scope.has(name))?.get(name);

  function block(body: (Statement | Node)[], names: Node[] = [], isLoop = false): void {
    scopes.push(new Map());
    declare(names, isLoop);
    visit(body);
    scopes.pop();
  }

  function assign(target: Node | null): void {
    const local = target?.type === "Identifier" ? resolve(target) : undefined;
    if (local !== undefined) visitor.onAssignment(target as Identifier, local);
    visit(target);
  }

  function visit(node: unknown): void {
    if (Array.isArray(node)) return node.forEach(visit);
    if (!isNode(node)) return;
    visitor.onNode(node);
    if (node.type === "Identifier") {
      const local = resolve(node);
      if (local !== undefined) for (const used of upvalues.slice(local.depth)) used.add(local);
    } else if (node.type === "LocalStatement") {
      visit(node.init);
      declare(node.variables);
    } else if (node.type === "AssignmentStatement") {
      node.variables.forEach(assign);
      visit(node.init);
    } else if (node.type === "FunctionDeclaration") {
      const { identifier, parameters } = node;
      if (node.isLocal) declare([identifier!]);
      else assign(identifier);
      const isMethod = identifier?.type === "MemberExpression" && identifier.indexer === ":";
      upvalues.push(new Set());
      block(node.body, isMethod ? [{ type: "Identifier", name: "self" }, ...parameters] : parameters);
      visitor.onFunction(node, upvalues.pop()!.size);
    } else if (node.type === "ForNumericStatement") {
      visit([node.start, node.end, node.step]);
      block(node.body, [node.variable], true);
    } else if (node.type === "ForGenericStatement") {
      visit(node.iterators);
      block(node.body, node.variables, true);
    } else if (node.type === "RepeatStatement") block([...node.body, node.condition]);
    else if ("body" in node) {
      if ("condition" in node) visit(node.condition);
      block(node.body);
    } else if (node.type === "MemberExpression") visit(node.base);
    else if (node.type === "TableKeyString") visit(node.value);
    else if (!("label" in node)) visit(Object.values(node));
  }

  visit(chunk);
}
