import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { CredentialStore } from "../portable/client-account.js";

/** Keeps a credential in a file that only its owner can read. The file is made at the first sign-in. */
export function fileCredentials(path: string): CredentialStore {
  return {
    read: () => (existsSync(path) ? readFileSync(path, "utf8") : undefined),
    write(text) {
      const temporary = `${path}.${process.pid}.tmp`;
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(temporary, text, { mode: 0o600, flush: true });
      renameSync(temporary, path);
    },
  };
}
