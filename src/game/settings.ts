import { z } from "zod";
import { InputError } from "../core/js/input-error.js";
import { type ClientSettings, DEFAULT_SETTINGS } from "../core/settings.js";
import { parseJsonFile } from "./json-file.js";
import { describeIssue, settingsSchema } from "./settings-schema.js";

export const SETTINGS_FILE = "tidewire.json";

export type Settings = z.output<typeof settingsSchema>;

/** For editors, to complete and check `tidewire.json`. */
export function settingsJsonSchema(): object {
  return z.toJSONSchema(settingsSchema, { io: "input" });
}

function checkSettings(input: unknown, source = SETTINGS_FILE): Settings {
  const result = settingsSchema.safeParse(input);
  if (result.success) return result.data;
  throw new InputError(result.error.issues.map((issue) => `${source}: ${describeIssue(issue)}`).join("\n"));
}

export function parseSettings(file: Uint8Array | undefined): Settings {
  const input = parseJsonFile(new TextDecoder().decode(file), (line, problem) => {
    throw new InputError(`${SETTINGS_FILE}:${line}: ${problem}`);
  });
  return checkSettings(input);
}

/** The files that design tables are read from. A mistake in the settings is left for `parseSettings` to report. */
export function tableFiles(file: Uint8Array | undefined): string[] {
  try {
    return [...new Set(Object.values(parseSettings(file).tables).map((table) => table.file))];
  } catch {
    return [];
  }
}

function merge(base: unknown, over: unknown): unknown {
  if (![base, over].every((value) => value?.constructor === Object)) return over;
  const kept = new Map(Object.entries(base as object));
  for (const [key, value] of Object.entries(over as object)) kept.set(key, merge(kept.get(key), value));
  return Object.fromEntries(kept);
}

/** Applies the overrides of `--settings` to the game's settings. */
export function overrideSettings(settings: Settings, overrides: object): Settings {
  const result = checkSettings(merge(settings, overrides), "--settings");
  if ("tables" in overrides) throw new InputError(`--settings: set "tables" in ${SETTINGS_FILE}`);
  if (result.package === settings.package) return result;
  throw new InputError(`--settings: "package" is part of the protocol, so set it in ${SETTINGS_FILE}`);
}

/**
 * The settings that the managers and players get. They are listed one by one, so that a new setting stays on the
 * server by default.
 */
export function clientSettings(
  settings: Settings,
  defaultMaxInFlight = DEFAULT_SETTINGS.maxInFlight,
): ClientSettings {
  const { autoJoin, connectTimeout, tickRate, requestWarnAfter, requestTimeout, unknownKeys } = settings;
  const { upBytes, upNested, downBytes, depth, waitingMessages, waitingBytes, unsentBytes } = settings.limits;
  const { runSeconds, startSeconds, memoryBytes, timers } = settings.limits;
  return {
    autoJoin,
    connectTimeout,
    tickRate,
    requestWarnAfter,
    requestTimeout,
    unknownKeys,
    maxInFlight: settings.maxInFlight ?? defaultMaxInFlight,
    limits: { upBytes, upNested, downBytes, depth, waitingMessages, waitingBytes, unsentBytes },
    guards: { runSeconds, startSeconds, memoryBytes, timers },
  };
}
