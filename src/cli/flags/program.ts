import { readFileSync } from "node:fs";
import { Command, InvalidArgumentError, Option } from "commander";
import { PROFILE_NAMES, profileNamed } from "../../core/sim/profiles.js";
import { expandHome, filePath } from "./paths.js";

function numberParser(form: RegExp, what: string, least: number, most: number): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (form.test(text) && value >= least && value <= most) return value;
    throw new InvalidArgumentError(`Expected ${what} from ${least} to ${most}.`);
  };
}

export function integerFrom(least: number, most: number): (text: string) => number {
  return numberParser(/^-?\d+$/, "a whole number", least, most);
}

export function secondsFrom(least: number, most: number): (text: string) => number {
  return numberParser(/^\d+(\.\d+)?$/, "seconds, such as 30 or 1.5,", least, most);
}

export function debugPortOption(): Option {
  return new Option(
    "--debug-port <number>",
    "a port on loopback for an editor's debugger; 0 picks a free one",
  ).argParser(integerFrom(0, 65535));
}

export function profileOption(): Option {
  return new Option("--profile <file>", "sample the rooms' Lua, and write a .cpuprofile").argParser(filePath);
}

export function networkOption(): Option {
  return new Option("--network <profile>", `simulate a network: ${PROFILE_NAMES}`).argParser((name) => {
    if (profileNamed(name) !== undefined) return name;
    throw new InvalidArgumentError(`Expected ${PROFILE_NAMES}, up to 5000ms.`);
  });
}

const manifest = readFileSync(new URL("../../../package.json", import.meta.url), "utf8");
const { version, description } = JSON.parse(manifest) as { version: string; description: string };
export const program = new Command("tidewire").description(description).version(version);

/** A command's code is loaded only when it runs, so that none pays for another's dependencies. */
export function gameCommand<Flags>(
  name: string,
  load: () => Promise<{ run: (game: string, flags: Flags) => unknown }>,
  about = "the game's folder",
): Command {
  return program
    .command(name)
    .argument("[game]", about, expandHome, ".")
    .action(async (game: string, flags: Flags) => void (await (await load()).run(game, flags)));
}
