import { Option } from "commander";
import { INT32_MAX } from "../../core/settings.js";
import { filePath, folderPath } from "./paths.js";
import { gameCommand, integerFrom, program } from "./program.js";

export function addPublishing(): void {
  gameCommand("keygen", () => import("../keygen.js"))
    .description("write a private release key, and put its public half into tidewire.json")
    .requiredOption("--out <file>", "where to write the private key, outside the game", filePath);

  gameCommand("build", () => import("../build.js"))
    .description(
      "write the package that players install, in a browser, a native host or LÖVE; or the library for an engine's RPCs",
    )
    .requiredOption("--out <folder>", "where to write it", folderPath)
    .addOption(
      new Option("--target <kind>", "what to build for")
        .choices(["web", "native", "love", "lua"])
        .default("web"),
    )
    .addOption(
      new Option("--side <side>", "whose scripts, for lua")
        .choices(["client", "server", "both"])
        .default("client"),
    )
    .option("--server-url <address>", "the game server, in place of the setting serverUrl")
    .option("--updates-url <address>", "the folder of releases, in place of the setting updatesUrl")
    .option(
      "--allow-cleartext",
      "for native and love: let it reach another machine without TLS, where others can read tokens",
    );

  gameCommand("release", () => import("../release.js"))
    .description("add a signed update to a release folder")
    .requiredOption(
      "--key <file>",
      "a private key from keygen; repeat it to sign with several",
      (file: string, earlier: string[] | undefined) => [...(earlier ?? []), filePath(file)],
    )
    .requiredOption("--out <folder>", "the folder of releases", folderPath)
    .option("--first", "start a folder that has no release yet")
    .option("--rollout <percent>", "the share of devices that take it (default: 100)", integerFrom(0, 100))
    .option(
      "--least-host <version>",
      "the oldest host that may take it (default: hostVersion)",
      integerFrom(1, INT32_MAX),
    )
    .option(
      "--any-library",
      "offer it also to packages whose library lacks something that the scripts mention",
    )
    .option("--required", "older releases must update before they play; allows a protocol that breaks them")
    .addOption(
      new Option(
        "--rollback <release>",
        'release the content of an earlier one: its number, or "previous"',
      ).conflicts("first"),
    )
    .addOption(
      new Option("--amend", "add no release: change who gets the newest one, and sign again").conflicts([
        "first",
        "rollback",
      ]),
    )
    .addOption(
      new Option("--prune <count>", "add no release: delete the files of all but this many")
        .argParser(integerFrom(1, INT32_MAX))
        .conflicts(["first", "rollback", "amend", "rollout", "leastHost", "anyLibrary", "required"]),
    );

  program
    .command("bind")
    .description("write Lua bindings for C++ headers")
    .argument("<config.json>", "the file that names the headers and the classes", filePath)
    .option("--out <folder>", "where to write them, in place of the file's own choice", folderPath)
    .option(
      "--inputs <file>",
      "list there every file that the bindings depend on, for a build system",
      filePath,
    )
    .action(async (config: string, flags: object) => (await import("../bind.js")).run(config, flags));
}
