import type { Mask } from "./values.js";

/** Matches the name of a variable that holds a secret. */
const SECRET_VARIABLE = /SECRET|TOKEN|PASSWORD|PASSWD|CREDENTIAL|(^|_)(PASS|(API)?KEY)(_|$)/i;
const PASSWORD_IN_URL = /^\w+:\/\/[^:/@]*:([^@]+)@/;
/** Matches the name of a header or a field that holds a credential. */
const CREDENTIAL_FIELD = /authorization|cookie|signature|hmac|password/i;
/** A game may have tokens and secrets of its own, so under these names only a long text is taken for a credential. */
const TOKEN_FIELD = /token|secret|api[-_]?key/i;
const SHORTEST_TOKEN = 16;
/** These match a field of JSON, and a field of a form or a query. The first group is the name, and the match ends with the value. */
const FIELDS_IN_BODY = [
  /"([\w.-]{1,64})"\s*:\s*"((?:[^"\\]|\\.)*)/g,
  /(?<![\w.%-])([\w.%-]{1,64})=([^\s"&?\\]*)/g,
];
/** Every value is searched for each secret, so a sender must not be able to add many. */
const MOST_LEARNT = 64;
/** A shorter text would be found in much that is no secret. */
const SHORTEST_SECRET = 8;

let ofProcess: string[] | undefined;

function secretsOfProcess(): string[] {
  return (ofProcess ??= Object.entries(process.env).flatMap(([name, value = ""]) =>
    SECRET_VARIABLE.test(name) ? value : (PASSWORD_IN_URL.exec(value)?.[1] ?? []),
  ));
}

function isCredential(name: string, { length }: string | Uint8Array): boolean {
  return (
    (length >= SHORTEST_SECRET && CREDENTIAL_FIELD.test(name)) ||
    (length >= SHORTEST_TOKEN && TOKEN_FIELD.test(name))
  );
}

/** Writes asterisks over the environment's secrets and over players' credentials, wherever a value holds one. */
export class Secrets implements Mask {
  hasMasked = false;
  /** The key is a player's UID, or says where else the secrets have come from. */
  private readonly byOwner = new Map<number | "process" | "fields", string[]>();

  /** `named` has the values of the variables that the game's settings name as secrets. */
  constructor(named: (string | undefined)[]) {
    // A secret that comes from a file often ends with a line break, and is used without it.
    this.add(
      "process",
      [...secretsOfProcess(), ...named].map((secret) => secret?.trim()),
    );
  }

  add(owner: number | "process" | "fields", secrets: (string | undefined)[]): void {
    const long = secrets.filter((secret) => secret !== undefined && secret.length >= SHORTEST_SECRET);
    if (long.length > 0) this.byOwner.set(owner, long as string[]);
  }

  forget(uid: number): void {
    this.byOwner.delete(uid);
  }

  field(name: unknown, value: unknown): unknown {
    if (typeof name !== "string" || !(typeof value === "string" || value instanceof Uint8Array)) return value;
    if (name.toLowerCase() === "body") {
      const masked = this.body(Buffer.from(value));
      return typeof value === "string" ? masked.toString() : masked;
    }
    if (!isCredential(name, value)) return value;
    // A script may compare a header with "Bearer " and a secret, which is masked by itself.
    this.learn([
      Buffer.from(value)
        .toString()
        .replace(/^(Bearer|Basic) /i, ""),
    ]);
    return typeof value === "string" ? this.text(value) : this.bytes(value);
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
    let masked = bytes;
    for (const secrets of this.byOwner.values()) masked = this.maskBytes(masked, secrets);
    return masked;
  }

  message(uid: number, bytes: Uint8Array): Uint8Array {
    const secrets = this.byOwner.get(uid);
    return secrets === undefined ? bytes : this.maskBytes(bytes, secrets);
  }

  /** The room has yet to read the bytes, so they are copied before they are changed. */
  private maskBytes(bytes: Uint8Array, secrets: string[]): Uint8Array {
    let masked: Buffer | undefined;
    for (const secret of secrets) {
      if (secret.length > bytes.length) continue;
      const original = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
      const length = Buffer.byteLength(secret);
      for (let at = original.indexOf(secret); at >= 0; at = original.indexOf(secret, at + length))
        (masked ??= Buffer.from(bytes)).fill("*", at, at + length);
    }
    this.hasMasked ||= masked !== undefined;
    return masked ?? bytes;
  }

  /** Masks the credentials in an HTTP body, in place. */
  private body(body: Buffer): Buffer {
    // In Latin-1, each character's index is that of its byte.
    const text = body.toString("latin1");
    const found: string[] = [];
    for (const pattern of FIELDS_IN_BODY) {
      for (const { 0: whole, 1: name, 2: value, index } of text.matchAll(pattern)) {
        if (!isCredential(name, value)) continue;
        const end = index + whole.length;
        found.push(Buffer.from(value, "latin1").toString());
        body.fill("*", end - value.length, end);
        this.hasMasked = true;
      }
    }
    this.learn(found);
    return body;
  }

  private learn(secrets: string[]): void {
    const earlier = this.byOwner.get("fields") ?? [];
    // A secret that has come again moves to the end, so that it is the last to be forgotten.
    const newestFirst = new Set([...earlier, ...secrets].toReversed());
    this.add("fields", [...newestFirst].slice(0, MOST_LEARNT).toReversed());
  }
}
