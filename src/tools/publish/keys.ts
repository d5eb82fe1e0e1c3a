import { createPrivateKey, createPublicKey, type KeyObject, sign } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../core/js/input-error.js";
import { type SignedText, writeSigned } from "../../core/update/format.js";
import { verifySignature } from "../../services/updates/devices/node-signature.js";
import { readPem } from "./pem.js";

/** The 32 bytes that libsodium takes, in hex. */
export function publicKeyOf(privateKey: KeyObject): string {
  return Buffer.from(createPublicKey(privateKey).export({ format: "jwk" }).x!, "base64url").toString("hex");
}

export function readPrivateKey(file: string): KeyObject {
  if (!existsSync(file))
    throw new InputError(`--key ${file} does not exist. Name the file that \`tidewire keygen\` wrote.`);
  const pem = readPem(file);
  try {
    const key = createPrivateKey(pem);
    if (key.asymmetricKeyType === "ed25519") return key;
  } catch {
    // OpenSSL's error would tell the user less than the one below.
  }
  throw new InputError(`--key ${file} is not a release key. Name the file that \`tidewire keygen\` wrote.`);
}

/** How an Ed25519 private key starts in PEM. */
const PRIVATE_KEY_START = /PRIVATE KEY-----\s+MC4CAQAwBQYDK2VwBCIEI/;
const LARGEST_KEY_FILE_BYTES = 4096;
/** Objects, of which there may be many, were checked when they were released. */
const NOT_SEARCHED = /^([0-9a-f]{64}|\.git|node_modules)$/;

function isPrivateKey(file: string): boolean {
  const stats = statSync(file);
  // Without its zero bytes, a key in UTF-16 reads as any other.
  return (
    stats.isFile() &&
    stats.size <= LARGEST_KEY_FILE_BYTES &&
    PRIVATE_KEY_START.test(readFileSync(file, "latin1").replaceAll("\0", ""))
  );
}

/** The path of a release key at or under this path, whatever its name. */
export function findPrivateKey(path: string, isFolder = true): string | undefined {
  try {
    if (!isFolder) return isPrivateKey(path) ? path : undefined;
    for (const entry of readdirSync(path, { withFileTypes: true })) {
      if (NOT_SEARCHED.test(entry.name)) continue;
      const found = findPrivateKey(join(path, entry.name), entry.isDirectory());
      if (found !== undefined) return found;
    }
  } catch {
    // What this user cannot read, this user cannot upload either.
  }
  return undefined;
}

export function signText(body: string, keys: KeyObject[]): string {
  const signatures = keys.map((key) => ({
    key: publicKeyOf(key),
    signature: sign(null, Buffer.from(body), key).toString("hex"),
  }));
  return writeSigned({ body, signatures });
}

/** The trusted keys that have signed the text. */
export function signersOf({ body, signatures }: SignedText, trusted: string[]): string[] {
  return signatures
    .filter(
      ({ key, signature }) => trusted.includes(key) && verifySignature(key, signature, Buffer.from(body)),
    )
    .map(({ key }) => key);
}
