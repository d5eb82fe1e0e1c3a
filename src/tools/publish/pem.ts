import { readFileSync } from "node:fs";
import { InputError } from "../../core/js/input-error.js";

/** Reads a PEM file as OpenSSL needs it: OpenSSL rejects a lone CR as a line end, and its error for UTF-16 does not name the cause. */
export function readPem(file: string): string {
  const text = readFileSync(file, "utf8");
  if (text.includes("\0")) throw new InputError(`${file} is in UTF-16 or binary. Save it as PEM, in UTF-8.`);
  return text.replace(/\r\n?/g, "\n");
}
