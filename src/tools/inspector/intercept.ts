// oxlint-disable-next-line typescript/no-explicit-any
type Method = (...args: any[]) => unknown;

/**
 * Puts `wrap(original)` in the place of one object's method. Unlike a stand-in for the object, this leaves its
 * other members and its identity as they are, and also sees the calls that the object makes to itself.
 */
export function intercept<Name extends string, Target extends Record<Name, Method>>(
  target: Target,
  name: Name,
  wrap: (original: Target[Name]) => Target[Name],
): void {
  target[name] = wrap(target[name].bind(target) as Target[Name]);
}
