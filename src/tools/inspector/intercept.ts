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

/** Has `listener` hear of each call of a method, before it runs. */
export function overhear<Name extends string, Target extends Record<Name, Method>>(
  target: Target,
  name: Name,
  listener: (...args: Parameters<Target[Name]>) => void,
): void {
  intercept(target, name, (original) => {
    const method = (...args: Parameters<Target[Name]>): unknown => (listener(...args), original(...args));
    return method as Target[Name];
  });
}

/** Tells `listener` how many milliseconds each call of a method has taken. */
export function time<Name extends string, Target extends Record<Name, Method>>(
  target: Target,
  name: Name,
  listener: (duration: number, args: Parameters<Target[Name]>) => void,
): void {
  intercept(target, name, (original) => {
    function method(...args: Parameters<Target[Name]>): unknown {
      const startedAt = performance.now();
      const result = original(...args);
      listener(performance.now() - startedAt, args);
      return result;
    }
    return method as Target[Name];
  });
}
