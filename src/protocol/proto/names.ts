import { type Place, refuse, where } from "../place.js";
import type { Visibility } from "./files.js";
import { type Enum, fullName, type Message, type ProtoFile, qualify } from "./syntax.js";

/** Where a type's name is written. */
interface Use {
  file: ProtoFile;
  scope: string;
  place: Place;
}

/** `a.b` gives `a.b`, `a` and the root, "". */
function enclosingScopes(name: string): string[] {
  const scopes = [name];
  for (let scope = name; scope; scopes.push(scope)) {
    scope = scope.slice(0, Math.max(scope.lastIndexOf("."), 0));
  }
  return scopes;
}

/** Every message and enum by its full name, and protoc's rules for finding one. */
export class Names {
  private readonly types = new Map<string, Message | Enum>();
  private readonly packagesVisibleIn = new Map<ProtoFile, Set<string>>();

  constructor(private readonly visibility: Visibility) {
    const packages = new Set([...visibility.keys()].flatMap((file) => enclosingScopes(file.package)));
    for (const [file, visible] of visibility) {
      const visiblePackages = [...visible].flatMap((other) => enclosingScopes(other.package));
      this.packagesVisibleIn.set(file, new Set(visiblePackages));
      for (const type of [...file.messages, ...file.enums].sort((a, b) => a.place.line - b.place.line)) {
        const name = fullName(type);
        const first = this.types.get(name);
        if (first) {
          const [blamed, other] = file.wellKnown ? [first, type] : [type, first];
          refuse(blamed.place, `${name} is already defined at ${where(other.place)}; rename one of them`);
        }
        if (packages.has(name)) refuse(type.place, `${name} is also a package's name; rename one of them`);
        this.types.set(name, type);
      }
    }
  }

  resolve(name: string, use: Use): Message | Enum {
    const meant = this.qualified(name, use);
    return this.visibleType(meant, use) ?? refuse(use.place, this.explainMissing(name, meant, use));
  }

  private visibleType(name: string, { file }: Use): Message | Enum | undefined {
    const type = this.types.get(name);
    return type && this.visibility.get(file)?.has(type.file) ? type : undefined;
  }

  /** The innermost scope that has the name's first part decides, even if the rest is not there. */
  private qualified(name: string, use: Use): string {
    if (name.startsWith(".")) return name.slice(1);
    const [first] = name.split(".", 1);
    const scope = enclosingScopes(qualify(use.file.package, use.scope)).find((outer) => {
      const candidate = qualify(outer, first);
      if (this.visibleType(candidate, use)) return true;
      return first !== name && this.packagesVisibleIn.get(use.file)?.has(candidate);
    });
    return qualify(scope ?? "", name);
  }

  private explainMissing(name: string, meant: string, use: Use): string {
    const written = name.replace(/^\./, "");
    const hidden = enclosingScopes(qualify(use.file.package, use.scope))
      .map((scope) => this.types.get(qualify(scope, written)))
      .find((type) => type && !this.visibility.get(use.file)?.has(type.file));
    if (hidden) {
      const path = hidden.file.path.replace(/^proto\//, "");
      return `${name} is defined in ${hidden.file.path}, which this file does not import; add import "${path}";`;
    }
    const problem =
      meant === written ? `unknown type ${name}` : `${name} means ${meant} here, which is unknown`;
    const ending = `.${written}`.toLowerCase();
    const similar = [...this.types.keys()].find((other) => `.${other}`.toLowerCase().endsWith(ending));
    return `${problem}; ${similar ? `did you mean .${similar}?` : "define it, or import the file that does"}`;
  }
}
