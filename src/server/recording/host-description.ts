// A host's declarations as plain data, from which a replay makes a host without any of the game's TypeScript.

import { type Entry, ResolvedHost } from "../../api/host/resolved-host.js";
import type { Call, Field, ResolvedClass } from "../../api/host/shapes.js";

type Members = [name: string, member: Call | Field][];
type DescribedEntry = Call | { exposedClass: string } | [name: string, entry: DescribedEntry][];

interface Description {
  classes: { name: string; parent: string | undefined; members: Members }[];
  globals: [name: string, entry: DescribedEntry][];
}

function describeEntries(entries: Map<string, Entry>): Description["globals"] {
  return [...entries].map(([name, entry]) => {
    if (entry.kind === "table") return [name, describeEntries(entry.entries)];
    return [name, entry.kind === "function" ? entry.call : { exposedClass: entry.of.name }];
  });
}

const descriptions = new WeakMap<ResolvedHost, string>();

/** JSON, in which a type names its class, and a call has no body. */
export function describeHost(host: ResolvedHost): string {
  if (!descriptions.has(host)) {
    const classes = [...host.classes.values()];
    const description: Description = {
      classes: classes.map(({ name, parent, members }) => ({
        name,
        parent: parent?.name,
        members: [...members],
      })),
      globals: describeEntries(host.globals),
    };
    const withClassNames = (_: string, value: ResolvedClass): unknown =>
      classes.includes(value) ? { exposedClass: value.name } : value;
    descriptions.set(host, JSON.stringify(description, withClassNames));
  }
  return descriptions.get(host)!;
}

export function hostFrom(text: string): ResolvedHost {
  const host = new ResolvedHost({});
  const byName = new Map<string, ResolvedClass>();
  for (const { name } of (JSON.parse(text) as Description).classes) {
    const root = Object.create({ constructor: { name } }) as object;
    byName.set(name, { name, parent: undefined, root, members: new Map() });
    host.classes.set(root, byName.get(name)!);
  }
  const { classes, globals } = JSON.parse(text, (_, value: { exposedClass?: string } | null) =>
    value?.exposedClass === undefined ? value : byName.get(value.exposedClass),
  ) as Description;
  for (const { name, parent, members } of classes)
    Object.assign(byName.get(name)!, { parent: byName.get(parent ?? ""), members: new Map(members) });

  function entryOf(described: DescribedEntry | ResolvedClass): Entry {
    if (Array.isArray(described))
      return { kind: "table", entries: new Map(described.map(([name, inner]) => [name, entryOf(inner)])) };
    return "root" in described
      ? { kind: "object", of: described }
      : { kind: "function", call: described as Call };
  }
  for (const [name, described] of globals) host.globals.set(name, entryOf(described));
  return host;
}
