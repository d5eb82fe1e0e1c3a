import { z } from "zod";
import { InputError } from "../../../core/js/input-error.js";
import { didYouMean } from "../../../core/nearest.js";
import type { Answer, ClusterView } from "../cluster-view.js";
import { route, textInput, uidInput } from "../context.js";

async function listCommands(
  cluster: ClusterView,
): Promise<{ commands: Answer<"commands">; silent: string[] }> {
  const { answers, silent } = await cluster.askAll("commands", null);
  const found = new Map<string, Answer<"commands">[number]>();
  for (const command of answers.flatMap(({ answer }) => answer))
    found.set(command.name, {
      ...command,
      rooms: [...(found.get(command.name)?.rooms ?? []), ...command.rooms],
    });
  return {
    commands: [...found.values()].sort((first, second) => first.name.localeCompare(second.name)),
    silent,
  };
}

/** The first of these rooms that has the command. */
async function locate(cluster: ClusterView, name: string, rooms: (string | undefined)[]) {
  for (const room of rooms.filter((each) => each !== undefined)) {
    const { answers } = await cluster.askAll("hasCommand", { room, name });
    const process = answers.find(({ answer }) => answer)?.process;
    if (process !== undefined) return { room, process };
  }
  return undefined;
}

export const commands = route({ input: z.strictObject({}), run: (_, { cluster }) => listCommands(cluster) });

export const runCommand = route({
  input: z.strictObject({
    name: textInput(200),
    arguments: z.record(textInput(200), z.union([textInput(10_000), z.number(), z.boolean()])).default({}),
    room: textInput(200).optional(),
  }),
  isAct: true,
  async run({ name, arguments: args, room }, { cluster }, caller) {
    const listed = (await listCommands(cluster)).commands;
    const command = listed.find((each) => each.name === name);
    if (command === undefined)
      throw new InputError(
        `No open room has the command ${name}${didYouMean(
          name,
          listed.map((each) => each.name),
        )}`,
      );
    const uidName = command.parameters.find(({ type }) => type === "uid")?.name;
    const uid = uidName === undefined ? undefined : uidInput.safeParse(args[uidName]).data;
    caller.addToAudit({ uid });
    // In the player's own room the command can tell the player at once.
    const sessions = uid === undefined ? [] : (await cluster.askAll("player", { uid })).answers;
    const playersRoom = sessions.find(({ answer }) => answer !== undefined)?.answer?.room;
    const target = await locate(
      cluster,
      name,
      room === undefined ? [playersRoom, "main", ...command.rooms] : [room],
    );
    if (target === undefined) throw new InputError(`No open room named ${room} has the command ${name}.`);
    caller.addToAudit({ room: target.room });
    const run = { room: target.room, name, args, operator: caller.operator };
    const { text = "", problem } = await cluster.ask(target.process, "runCommand", run);
    if (problem !== undefined) throw new InputError(problem);
    return { room: target.room, text };
  },
});
