import { InputError } from "../../core/js/input-error.js";

/** How `DS.Http` reaches what is outside the process. A test puts its own in place of the real one. */
export interface HttpAccess {
  fetch: (request: Request, signal: AbortSignal) => Promise<Response>;
  readVariable: (name: string) => string | undefined;
}

export const REAL_ACCESS: HttpAccess = {
  // Node stops following a Request's own signal once that Request has been collected, and would keep the socket open.
  fetch: (request, signal) => fetch(request, { signal }),
  readVariable: (name) => process.env[name],
};

/** An empty secret counts as a missing one, since anyone could sign with it. */
export function readSecret(access: HttpAccess, name: string): string {
  // A secret that comes from a file often ends with a line break.
  const secret = access.readVariable(name)?.trim() ?? "";
  if (secret === "") throw new InputError(`the environment variable ${name} is not set`);
  return secret;
}
