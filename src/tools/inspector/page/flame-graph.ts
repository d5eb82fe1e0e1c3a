import { placeOf, type ProfileNode } from "../../../server/profiler/tree.js";
import { make } from "./dom.js";

/** A narrower function would be less than a pixel wide. */
const LEAST_SHARE = 0.001;

/** The same file always has the same color, between red and yellow. */
function hueOf(path: string): number {
  let hash = 0;
  for (const character of path) hash = (hash * 31 + character.codePointAt(0)!) % 45;
  return 10 + hash;
}

/** Callers are above what they call, and each function is as wide as its time. A click widens one to the whole. */
export function flameGraph(root: ProfileNode): HTMLElement {
  const graph = make("div", "flames");

  function bar(path: ProfileNode[]): HTMLElement {
    const node = path.at(-1)!;
    const label = make("button", node.path === undefined ? "built-in" : "", node.name);
    const share = ((100 * node.totalMs) / root.totalMs).toFixed(1);
    label.title = `${node.name}${node === root ? "" : ` (${placeOf(node)})`}\n${node.totalMs.toFixed(1)} ms, ${share}%; its own ${node.selfMs.toFixed(1)} ms`;
    if (node.path !== undefined) {
      label.style.setProperty("--hue", String(hueOf(node.path)));
      label.append(make("span", "", ` ${placeOf(node)}`));
    }
    label.addEventListener("click", () => draw(path));
    return label;
  }

  function callees(path: ProfileNode[], shownMs: number): HTMLElement {
    const { children, totalMs } = path.at(-1)!;
    const columns = children
      .filter((child) => child.totalMs >= shownMs * LEAST_SHARE)
      .toSorted((first, second) => second.totalMs - first.totalMs)
      .map((child) => {
        const column = make("div", "", bar([...path, child]), callees([...path, child], shownMs));
        column.style.width = `${(100 * child.totalMs) / totalMs}%`;
        return column;
      });
    return make("div", "callees", ...columns);
  }

  function draw(path: ProfileNode[]): void {
    graph.replaceChildren(
      ...path.map((_, index) => bar(path.slice(0, index + 1))),
      callees(path, path.at(-1)!.totalMs),
    );
  }

  draw([root]);
  return graph;
}
