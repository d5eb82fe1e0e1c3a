import type { AnyNode } from "acorn";

/** The names of the two functions that the rewritten code calls. */
export const PLACEHOLDER = "$placeholder";
export const COUNT_STEP = "$countStep";

/** The only classes whose objects may hold declarations. */
const COLLECTIONS = new Set(["Map", "Set"]);

function isNode(value: unknown): value is AnyNode {
  return typeof value === "object" && value !== null && "type" in value && "start" in value;
}

function childrenOf(node: AnyNode): AnyNode[] {
  const children = Object.values(node).flat().filter(isNode);
  return children.sort((first, second) => first.start - second.start || second.end - first.end);
}

/** Every name that occurs in a piece of code. */
export function namesIn(node: AnyNode): string[] {
  return node.type === "Identifier" ? [node.name] : childrenOf(node).flatMap(namesIn);
}

/**
 * Returns a node's code, rewritten so that it constructs nothing, awaits nothing, and counts the iterations of
 * its loops.
 */
export function withoutSideEffects(source: string, node: AnyNode): string {
  if (["AwaitExpression", "ImportExpression", "MetaProperty"].includes(node.type)) return `${PLACEHOLDER}()`;
  if (node.type === "NewExpression" && !COLLECTIONS.has(source.slice(node.callee.start, node.callee.end)))
    return `${PLACEHOLDER}()`;

  const body = "body" in node ? node.body : undefined;
  const isAsync = "async" in node && node.async;
  const isLoop = /^(While|DoWhile|For|ForIn|ForOf)Statement$/.test(node.type);
  let text = "";
  let at = node.start;
  for (const child of childrenOf(node)) {
    // A shorthand property has its key and its value in the same place.
    if (child.start < at) continue;
    text += source.slice(at, child.start);
    if (child === body && isAsync) text += "{}";
    else if (child === body && isLoop) text += `{ ${COUNT_STEP}(); ${withoutSideEffects(source, child)} }`;
    else text += withoutSideEffects(source, child);
    at = child.end;
  }
  return text + source.slice(at, node.end);
}
