import { importBuilt, item } from "./markdown.js";

/**
 * @param {import("commander").Command} command
 * @returns {string[]}
 */
function sectionsOf(command) {
  if (command.commands.length > 0) return command.commands.flatMap(sectionsOf);
  const help = command.createHelp();
  const usage = help.commandUsage(command);
  const items = [
    ...help
      .visibleArguments(command)
      .map((each) => item(help.argumentTerm(each), help.argumentDescription(each))),
    ...help
      .visibleOptions(command)
      .filter(({ long }) => long !== "--help")
      .map((option) => item(help.optionTerm(option), help.optionDescription(option))),
  ];
  const name = usage.replace(/^\w+ | [[<].*/g, "");
  return [`## ${name}`, `\`${usage}\``, command.description(), items.join("\n")];
}

export async function commandsPage() {
  const { commands } = /** @type {typeof import("../../src/cli/flags/commands.js")} */ (
    await importBuilt("cli/flags/commands.js")
  );
  return [
    "# Commands",
    "`tidewire <command> --help` prints the same. What a game prints goes to standard output, and logs go to standard error.",
    ...sectionsOf(commands),
  ];
}
