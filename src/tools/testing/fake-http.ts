import { createHash } from "node:crypto";
import type { HttpAccess } from "../../services/http/access.js";

/** A test never gets a real secret. This one is base64, as some senders' are. */
export function testSecret(name: string): string {
  return createHash("sha256").update(name).digest("base64");
}

/** What `DS.Http` gets in a test: made-up secrets, and no network. */
export function fakeAccess(fetch?: HttpAccess["fetch"]): HttpAccess {
  return {
    readVariable: testSecret,
    fetch: fetch ?? (() => Promise.reject(new Error("a test reaches no network; give the stage a fetch"))),
  };
}
