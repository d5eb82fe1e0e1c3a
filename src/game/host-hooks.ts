import { inspect } from "node:util";
import type { Host } from "../api/host/index.js";
import { InputError } from "../core/js/input-error.js";
import { SERVER_HOST } from "./host-bundle.js";

/** A hook that takes longer is taken never to end. */
const MOST_SECONDS = { onStart: 60, onStop: 10 };

/** Runs a hook of the server's host, if it has that. Rejects with an `InputError` if the hook fails or hangs. */
export async function runHostHook(host: Host | undefined, name: "onStart" | "onStop"): Promise<void> {
  if (host?.[name] === undefined) return;
  const seconds = MOST_SECONDS[name];
  let timer: NodeJS.Timeout | undefined;
  const deadline = new Promise((resolve) => (timer = setTimeout(resolve, seconds * 1000)));
  const run = async (): Promise<unknown> => host[name]!();
  const problem = await Promise.race([
    run().then(() => undefined, inspect),
    deadline.then(() => `it has not ended after ${seconds} s`),
  ]);
  clearTimeout(timer);
  if (problem !== undefined) throw new InputError(`${name} of ${SERVER_HOST} has failed: ${problem}`);
}
