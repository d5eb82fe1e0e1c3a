import { createHmac, timingSafeEqual } from "node:crypto";
import type { Body } from "./body.js";

export const SCHEMES = ["Plain", "Stripe", "StandardWebhooks"] as const;
export const HASHES = ["sha256", "sha1", "sha512"] as const;

export interface HmacOptions {
  /** How the sender writes its signature. By default `Plain`: hex or base64, perhaps after `sha256=`. */
  scheme?: (typeof SCHEMES)[number];
  /** By default `sha256`. */
  hash?: (typeof HASHES)[number];
}

/** How far a signed time may be from ours. Both Stripe and the Standard Webhooks libraries allow this much. */
const TOLERANCE_SECONDS = 300;

interface Scheme {
  /** Finds the digests in a signature, of which one must be right, and the time that is signed with the text. */
  parse(signature: string, text: Buffer): { digests: string[]; time?: string };
  digest(hash: string, secret: string, text: Buffer, time: string | undefined): Buffer;
  write(digest: Buffer, time: string): string;
}

function valuesAfter(prefix: string, items: string[]): string[] {
  return items.filter((item) => item.startsWith(prefix)).map((item) => item.slice(prefix.length));
}

const BY_NAME: Record<(typeof SCHEMES)[number], Scheme> = {
  Plain: {
    parse: (signature) => ({ digests: [signature.replace(/^(sha\d+|v\d)=/i, "")] }),
    digest: (hash, secret, text) => createHmac(hash, secret).update(text).digest(),
    write: (digest) => digest.toString("hex"),
  },
  // The header is `t=TIME,v1=HEX`, with a `v1` for each secret while one replaces another.
  Stripe: {
    parse(signature) {
      const items = signature.split(",").map((item) => item.trim());
      return { digests: valuesAfter("v1=", items), time: valuesAfter("t=", items).at(0) ?? "" };
    },
    digest: (hash, secret, text, time) => createHmac(hash, secret).update(`${time}.`).update(text).digest(),
    write: (digest, time) => `t=${time},v1=${digest.toString("hex")}`,
  },
  // The text is `ID.TIME.BODY`, the header is a list of `v1,BASE64`, and the key is base64 after `whsec_`.
  StandardWebhooks: {
    parse: (signature, text) => ({
      digests: valuesAfter("v1,", signature.split(" ")),
      time: text.toString("latin1", 0, 1024).split(".").at(1) ?? "",
    }),
    digest(hash, secret, text) {
      const key = Buffer.from(secret.replace(/^whsec_/, ""), "base64");
      // Anyone could sign with an empty key, which is what a secret that is no base64 comes to.
      return createHmac(hash, key.length > 0 ? key : secret)
        .update(text)
        .digest();
    },
    write: (digest) => `v1,${digest.toString("base64")}`,
  },
};

function isDigest(given: string, expected: Buffer): boolean {
  const bytes = Buffer.from(given, given.length === expected.length * 2 ? "hex" : "base64");
  return bytes.length === expected.length && timingSafeEqual(bytes, expected);
}

/** Returns why the signature is not valid, or nothing if it is. `now` is in Unix milliseconds. */
export function checkHmac(
  secret: string,
  text: Body,
  signature: string,
  now: number,
  { scheme = "Plain", hash = "sha256" }: HmacOptions = {},
): string | undefined {
  if (signature === "") return "there is no signature";
  const { digests, time } = BY_NAME[scheme].parse(signature.trim(), text);
  const expected = BY_NAME[scheme].digest(hash, secret, text, time);
  if (!digests.some((digest) => isDigest(digest, expected))) return "the signature does not match";
  if (time === undefined || Math.abs(now / 1000 - Number(time)) <= TOLERANCE_SECONDS) return undefined;
  return `the signed time is more than ${TOLERANCE_SECONDS} s from the server's`;
}

/** Signs as a sender would, for tests. */
export function signHmac(
  secret: string,
  text: Body,
  now: number,
  { scheme = "Plain", hash = "sha256" }: HmacOptions = {},
): string {
  const time = `${Math.floor(now / 1000)}`;
  return BY_NAME[scheme].write(BY_NAME[scheme].digest(hash, secret, text, time), time);
}
