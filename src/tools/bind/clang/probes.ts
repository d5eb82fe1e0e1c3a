/** The start of every name that a probe declares. */
export const PROBE_PREFIX = "tidewire_probe_";
export const HELPERS = `::${PROBE_PREFIX}helpers`;

/** `Parameter<N, F>::Type` is the type of a function's parameter, and `value<T>()` is an expression of any type. */
const PRELUDE = `namespace ${PROBE_PREFIX}helpers {
template <class T> T value();
template <int N, class F> struct Parameter;
template <class A, class... B> struct Parameter<0, void (*)(A, B...)> { using Type = A; };
template <int N, class A, class... B> struct Parameter<N, void (*)(A, B...)> : Parameter<N - 1, void (*)(B...)> {};
}
`;

/**
 * Declarations that are appended to the next parse, to make libclang show what it otherwise hides. It lists no
 * members for a template's instance, but it does list the targets of a using-declaration. It cannot instantiate a
 * function template, but it shows which function a call means. A macro has no type, but a constant that is
 * initialized from it does.
 */
export class Probes {
  private readonly lines = new Map<string, { name: string; code: string }>();
  private hasNew = false;

  /** Takes one line of C++ for a given name, and returns the name that it has from the next parse on. */
  add(code: (name: string) => string): string {
    const key = code("");
    if (!this.lines.has(key)) {
      const name = `${PROBE_PREFIX}${this.lines.size}`;
      this.lines.set(key, { name, code: code(name) });
      this.hasNew = true;
    }
    return this.lines.get(key)!.name;
  }

  /** Returns whether a probe was added since the last call. */
  takeHasNew(): boolean {
    const hadNew = this.hasNew;
    this.hasNew = false;
    return hadNew;
  }

  /** The source to append, and the name of the probe on each of its lines. */
  source(): { text: string; names: (string | undefined)[] } {
    const probes = [...this.lines.values()];
    const needsString = probes.some(({ code }) => code.includes("std::string"));
    const head = `${needsString ? "#include <string>\n" : ""}${PRELUDE}`;
    return {
      text: head + probes.map(({ code }) => `${code}\n`).join(""),
      names: [...head.match(/\n/g)!.map(() => undefined), ...probes.map(({ name }) => name)],
    };
  }
}
