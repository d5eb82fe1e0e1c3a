import type { Mask } from "./values.js";

/** Matches the name of a variable that holds a secret. */
const SECRET_VARIABLE = /SECRET|TOKEN|PASSWORD|PASSWD|CREDENTIAL|(^|_)(PASS|(API)?KEY)(_|$)/i;
const PASSWORD_IN_URL = /^\w+:\/\/[^:/@]*:([^@]+)@/;
/** Matches the name of a header or a field that holds a credential. */
const CREDENTIAL_FIELD = /authorization|cookie|signature|hmac|password/i;
/** A game may have tokens and secrets of its own, so under these names only a long text is taken for a credential. */
const TOKEN_FIELD = /token|secret|api[-_]?key/i;
const SHORTEST_TOKEN = 16;
const TOKEN_IN_BODY = /(?:token|secret|password)\w*"?\s*[:=]\s*"?([^\s"&\\]{16,})/gi;
const MOST_LEARNT = 64;
/** A shorter text would be found in much that is no secret. */
const SHORTEST_SECRET = 8;

let ofProcess: string[] | undefined;

function secretsOfProcess(): string[] {
  return (ofProcess ??= Object.entries(process.env).flatMap(([name, value = ""]) =>
    SECRET_VARIABLE.test(name) ? value : (PASSWORD_IN_URL.exec(value)?.[1] ?? []),
  ));
}

/** Writes asterisks over the environment's secrets and over players' credentials, wherever a value holds one. */
export class Secrets implements Mask {
  hasMasked = false;
  /** The key is a player's UID, or says where else the secrets have come from. */
  private readonly byOwner = new Map<number | "process" | "fields", string[]>();

  /** `variables` are those of the environment that the game's settings name as secrets. */
  constructor(variables: string[]) {
    this.add("process", [...secretsOfProcess(), ...variables.map((name) => process.env[name])]);
  }

  add(owner: number | "process" | "fields", secrets: (string | undefined)[]): void {
    const long = secrets.filter((secret) => secret !== undefined && secret.length >= SHORTEST_SECRET);
    if (long.length > 0) this.byOwner.set(owner, long as string[]);
  }

  forget(uid: number): void {
    this.byOwner.delete(uid);
  }

  noteField(name: unknown, value: unknown): void {
    if (typeof name !== "string" || !(typeof value === "string" || value instanceof Uint8Array)) return;
    if (value.length < SHORTEST_SECRET) return;
    const isCredential =
      CREDENTIAL_FIELD.test(name) || (value.length >= SHORTEST_TOKEN && TOKEN_FIELD.test(name));
    if (!isCredential && name.toLowerCase() !== "body") return;
    const text = Buffer.from(value).toString();
    // A script may compare a header with "Bearer " and a secret, which is masked by itself.
    const found = isCredential
      ? [text.replace(/^(Bearer|Basic) /i, "")]
      : Array.from(text.matchAll(TOKEN_IN_BODY), (match) => match[1]);
    const learnt = new Set([...(this.byOwner.get("fields") ?? []), ...found]);
    this.add("fields", [...learnt].slice(-Math.max(MOST_LEARNT, found.length)));
  }

  text(text: string): string {
    if (text.length < SHORTEST_SECRET) return text;
    let masked = text;
    for (const secrets of this.byOwner.values()) {
      for (const secret of secrets)
        if (masked.includes(secret))
          masked = masked.replaceAll(secret, "*".repeat(Buffer.byteLength(secret)));
    }
    this.hasMasked ||= masked !== text;
    return masked;
  }

  bytes(bytes: Uint8Array): Uint8Array {
    if (bytes.length < SHORTEST_SECRET || this.byOwner.size === 0) return bytes;
    let masked = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    for (const secrets of this.byOwner.values()) {
      for (const secret of secrets) {
        for (let at = masked.indexOf(secret); at >= 0; at = masked.indexOf(secret, at + 1)) {
          if (masked.buffer === bytes.buffer) masked = Buffer.from(new Uint8Array(masked).buffer);
          masked.fill("*", at, at + Buffer.byteLength(secret));
          this.hasMasked = true;
        }
      }
    }
    return masked;
  }
}
