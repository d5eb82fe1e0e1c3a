import { existsSync, readFileSync } from "node:fs";
import { replaceFile } from "../../updates/devices/replace-file.js";
import type { CredentialStore } from "../portable/client-account.js";

/** Keeps a credential in a file that only its owner can read. The file is made at the first sign-in. */
export function fileCredentials(path: string): CredentialStore {
  return {
    read: () => (existsSync(path) ? readFileSync(path, "utf8") : undefined),
    write: (text) => replaceFile(path, text, { mode: 0o600, flush: true }),
  };
}
