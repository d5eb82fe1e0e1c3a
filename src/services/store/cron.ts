import { createRequire } from "node:module";
import type { Cron } from "croner";
import { InputError } from "../../core/js/input-error.js";

/** Reads a cron expression in UTC. `label` names what takes it, for the error. */
export function parseCron(expression: string, label: string): Cron {
  const { Cron: Parser } = createRequire(import.meta.url)("croner") as typeof import("croner");
  try {
    const cron = new Parser(expression, { utcOffset: 0 });
    const next = cron.nextRun();
    if (next !== null && cron.previousRuns(1, next).length > 0) return cron;
    throw new Error("it does not repeat");
  } catch (error) {
    const reason = (error as Error).message.replace(/^\w+: /, "");
    throw new InputError(`${label} takes a cron expression, such as "0 0 * * 1" for each Monday: ${reason}`);
  }
}
