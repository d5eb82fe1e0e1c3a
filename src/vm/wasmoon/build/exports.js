import { list, Reader, readSections, Section, sized, unsigned, writeSections } from "./binary.js";

/**
 * Each instance gets its own object for every export, whether or not it is called.
 * @param {Uint8Array} module
 * @param {string[]} names
 */
export function keepExports(module, names) {
  /** @type {Map<number, number[] | Uint8Array>} */
  const sections = new Map(readSections(module));
  const section = new Reader(Uint8Array.from(sections.get(Section.export) ?? [0]));
  const exports = new Map(
    section.list(() => {
      const [name, kind, index] = [section.sized(), section.number(), section.number()];
      return [Buffer.from(name).toString(), [...sized(name), kind, ...unsigned(index)]];
    }),
  );
  const kept = names.map((name) => {
    const entry = exports.get(name);
    if (entry === undefined) throw new Error(`The module does not export ${name}`);
    return entry;
  });
  return writeSections(sections.set(Section.export, list(kept)));
}
