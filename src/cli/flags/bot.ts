import { Option } from "commander";
import { DEFAULT_PORT } from "../../core/settings.js";
import { filePath, folderPath } from "./paths.js";
import { debugPortOption, gameCommand, integerFrom, networkOption, secondsFrom } from "./program.js";

const seconds = secondsFrom(0, 1_000_000_000);

export function addBot(): void {
  gameCommand("bot", () => import("../bot.js"))
    .description("run the game's client without a window")
    .option("--url <address>", "the server", `ws://127.0.0.1:${DEFAULT_PORT}`)
    .option("--room <name>", "the room to join, in which {n} is the bot's number (default: main)")
    .option("--kind <name>", "join any room of this kind that has a free seat")
    .option("--token <text>", "the token to join with, in which {n} is the bot's number")
    .addOption(
      new Option("--tokens <file>", "a token for each bot, one on each line")
        .argParser(filePath)
        .conflicts("token"),
    )
    .option("--count <number>", "run this many clients, and show a summary", integerFrom(1, 10_000))
    .option("--from <number>", "the number of the first bot", integerFrom(1, 1_000_000_000), 1)
    .option("--ramp <seconds>", "start the bots evenly over this time", seconds, 0)
    .option("--duration <seconds>", "end the bots this long after the last has started", seconds)
    .option("--script <file>", "a Lua file to run in place of client/main.lua", filePath)
    .option("--updates <address>", "a folder of releases, to take them as a player would; needs --data")
    .option("--data <folder>", "where to keep the releases that it takes", folderPath)
    .addOption(networkOption())
    .addOption(debugPortOption());
}
