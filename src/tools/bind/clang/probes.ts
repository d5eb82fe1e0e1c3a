/**
 * Declarations that are appended to the next parse, to make libclang show what it otherwise hides. It lists
 * no members for a template's instance, but it does list the targets of a using-declaration in a subclass. A
 * macro has no type, but a constant that is initialized from it does.
 */
export class Probes {
  private readonly lines = new Map<string, { name: string; code: string }>();
  private hasNew = false;

  /** Returns the name of the probe's declaration, which exists from the next parse on. */
  private add(key: string, code: (name: string) => string): string {
    if (!this.lines.has(key)) {
      const name = `tidewire_probe_${this.lines.size}`;
      this.lines.set(key, { name, code: code(name) });
      this.hasNew = true;
    }
    return this.lines.get(key)!.name;
  }

  members(cpp: string, names: string[]): string {
    const usings = names.map((member) => `using TidewireBase::${member};`).join(" ");
    return this.add(cpp, (name) => `struct ${name} : ${cpp} { typedef ${cpp} TidewireBase; ${usings} };`);
  }

  macro(macro: string): string {
    return this.add(`#${macro}`, (name) => `constexpr auto ${name} = (${macro});`);
  }

  /** Returns whether a probe was added since the last call. */
  takeHasNew(): boolean {
    const hadNew = this.hasNew;
    this.hasNew = false;
    return hadNew;
  }

  source(): string {
    return [...this.lines.values()].map(({ code }) => `${code}\n`).join("");
  }
}
