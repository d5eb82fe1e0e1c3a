import { generateKeyPairSync, randomBytes } from "node:crypto";
import { lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { InputError } from "../../core/js/input-error.js";
import { publicKeyOf } from "./keys.js";
import { isInsideGame } from "./paths.js";
import { addReleaseKey, readSettings } from "./settings-file.js";

/** Returns the public key. */
export function generateReleaseKey(game: string, file: string): string {
  readSettings(game);
  if (isInsideGame(game, file)) {
    throw new InputError(
      `--out ${file} is inside the game, where a private key could be committed or shipped. Choose a place outside it.`,
    );
  }
  if (lstatSync(file, { throwIfNoEntry: false }) !== undefined)
    throw new InputError(`--out ${file} exists, and a key is never overwritten. Name a new file.`);

  const { privateKey } = generateKeyPairSync("ed25519");
  const publicKey = publicKeyOf(privateKey);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, privateKey.export({ type: "pkcs8", format: "pem" }), {
    flag: "wx",
    mode: 0o600,
    flush: true,
  });
  try {
    addReleaseKey(game, publicKey, randomBytes(16).toString("hex"));
  } catch (error) {
    // Nothing trusts the key, and it would stand in the way of the next try.
    rmSync(file);
    throw error;
  }
  return publicKey;
}
