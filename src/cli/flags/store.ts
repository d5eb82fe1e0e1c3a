import type { Command } from "commander";
import { INT32_MAX, INT32_MIN } from "../../core/settings.js";
import { expandHome, filePath } from "./paths.js";
import { integerFrom, program } from "./program.js";
import { addFromEnvironment, storeOption } from "./serving.js";

const load = () => import("../store.js");

export function addStore(): void {
  const store = program
    .command("store")
    .description("read, back up and move the game's store, also while it runs");
  const uid = integerFrom(INT32_MIN, INT32_MAX);

  function add(usage: string, description: string): Command {
    const command = store
      .command(usage)
      .description(description)
      .argument("[game]", "the game's folder", expandHome, ".");
    addFromEnvironment(command, [storeOption()]);
    return command;
  }

  add("get <collection> <key>", "print one document as JSON").action(
    async (collection: string, key: string, game: string, flags: object) =>
      (await load()).get(game, flags, collection, key),
  );
  add("export", "write the whole store as it is at one moment, or one player's data")
    .requiredOption("--out <file>", "where to write it", filePath)
    .option("--player <uid>", "only this player's data, as JSON", uid)
    .action(async (game: string, flags: { out: string }) => (await load()).exportTo(game, flags));
  add("import <file>", "fill an empty store from an export").action(
    async (file: string, game: string, flags: object) =>
      (await load()).importFrom(game, flags, expandHome(file)),
  );
  add("erase", "list one player's data, and with --yes delete it")
    .requiredOption("--player <uid>", "the player", uid)
    .option("--yes", "really delete it")
    .action(async (game: string, flags: { player: number }) => (await load()).erase(game, flags));
}
