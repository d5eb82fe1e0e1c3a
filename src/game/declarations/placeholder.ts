/**
 * A value that replaces a package, a global or a `new` object. It can be called, indexed, assigned to and
 * iterated without an error.
 */
export function placeholder(name: string): unknown {
  const members = new Map<PropertyKey, unknown>([
    ["name", name],
    [Symbol.toPrimitive, () => ""],
    [Symbol.iterator, () => [].values()],
    [Symbol.hasInstance, () => true],
  ]);
  return new Proxy(function () {}, {
    get(_target, key) {
      if (!members.has(key)) members.set(key, placeholder(String(key)));
      return members.get(key);
    },
    set: () => true,
    apply: () => placeholder(name),
  });
}
