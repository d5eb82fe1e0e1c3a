/**
 * What libclang shows only if the source asks for it, and so takes another parse. It gives no members for an instance
 * of a template, but it does give what a using-declaration in a subclass refers to. A macro has no type, but a
 * constant made from it does.
 */
export class Requests {
  private readonly lines = new Map<string, { name: string; code: string }>();
  private isGrown = false;

  /** The name of the declaration that answers, from the next parse on. */
  private ask(key: string, code: (name: string) => string): string {
    if (!this.lines.has(key)) {
      const name = `tidewire_request_${this.lines.size}`;
      this.lines.set(key, { name, code: code(name) });
      this.isGrown = true;
    }
    return this.lines.get(key)!.name;
  }

  members(cpp: string, names: string[]): string {
    const usings = names.map((member) => `using TidewireBase::${member};`).join(" ");
    return this.ask(cpp, (name) => `struct ${name} : ${cpp} { typedef ${cpp} TidewireBase; ${usings} };`);
  }

  macro(macro: string): string {
    return this.ask(`#${macro}`, (name) => `constexpr auto ${name} = (${macro});`);
  }

  /** Whether anything was asked since the last call. */
  takeGrowth(): boolean {
    const wasGrown = this.isGrown;
    this.isGrown = false;
    return wasGrown;
  }

  source(): string {
    return [...this.lines.values()].map(({ code }) => `${code}\n`).join("");
  }
}
