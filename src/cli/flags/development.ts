import { Option } from "commander";
import { expandHome, folderPath } from "./paths.js";
import {
  debugPortOption,
  gameCommand,
  integerFrom,
  networkOption,
  profileOption,
  program,
} from "./program.js";

export function addDevelopment(): void {
  program
    .command("new")
    .description("write a small working game")
    .argument("<game>", "the folder to write it to", expandHome)
    .addOption(
      new Option("--engine <name>", "add a client for this engine, beside the page").choices(["love"]),
    )
    .action(async (game: string, flags: object) => (await import("../new.js")).run(game, flags));
  gameCommand("test", () => import("../test.js"), "the game's folder, or a file or folder of its tests")
    .description("run the game's Lua tests against a server and clients in virtual time")
    .option("--filter <text>", "run only the tests whose file or name has this text")
    .option(
      "--seed <number>",
      "for math.random, UIDs and the network (default: 1)",
      integerFrom(1, 2 ** 31 - 2),
    )
    .option("--timeout <seconds>", "the work after which a test fails (default: 10)", integerFrom(1, 86_400))
    .addOption(networkOption())
    .addOption(profileOption());
  program
    .command("replay")
    .description("run a recorded room again, and check that it does the same")
    .argument("<file>", "a recording", expandHome)
    .argument("[game]", "the game's folder, for assets that were too large to be recorded", expandHome, ".")
    .option("--with <game>", "run the recorded players against this folder's scripts", folderPath)
    .addOption(debugPortOption())
    .addOption(profileOption())
    .action(async (file: string, game: string, flags: object) =>
      (await import("../replay.js")).run(file, game, flags),
    );
  gameCommand("gen", () => import("../gen.js"))
    .description("write the protocol's types for TypeScript and lua-language-server")
    .option("--out <folder>", "where to write them (default: generated/ in the game's folder)", folderPath);
}
