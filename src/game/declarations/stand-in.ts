/** Takes the place of what is not there: a package, a global, a `new` object. It lets anything be done to it. */
export function standIn(name: string): unknown {
  const members = new Map<PropertyKey, unknown>([
    ["name", name],
    [Symbol.toPrimitive, () => ""],
    [Symbol.iterator, () => [].values()],
    [Symbol.hasInstance, () => true],
  ]);
  return new Proxy(function () {}, {
    get(_target, key) {
      if (!members.has(key)) members.set(key, standIn(String(key)));
      return members.get(key);
    },
    set: () => true,
    apply: () => standIn(name),
  });
}
