import { readFileSync } from "node:fs";
import { InputError } from "../../core/js/input-error.js";

/** OpenSSL takes no lone CR for a line's end, and says of UTF-16 only that it found no start. */
export function readPem(file: string): string {
  const text = readFileSync(file, "utf8");
  if (text.includes("\0")) throw new InputError(`${file} is in UTF-16 or binary. Save it as PEM, in UTF-8.`);
  return text.replace(/\r\n?/g, "\n");
}
