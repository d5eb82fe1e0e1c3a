import { createPrivateKey, createPublicKey, type KeyObject, sign } from "node:crypto";
import { existsSync } from "node:fs";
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
