import { call, type Result } from "../call.js";
import { ask, type Field, tell } from "../dialog.js";
import { button, updateChildren } from "../dom.js";
import type { View } from "../view.js";
import { addBody, card, faint, heading, mono, table } from "../widgets.js";

/** A longer result gets a dialog. */
const LONGEST_BRIEF_RESULT = 100;
/** No parameter can have this name. */
const ROOM = "$room";

type Command = Result<"commands">["commands"][number];
type Parameter = Command["parameters"][number];

export function playerParameter({ parameters }: Command): Parameter | undefined {
  return parameters.find(({ type }) => type === "uid");
}

function fieldOf({ name, type, isOptional }: Parameter): Field {
  const field = { name, label: name, isOptional };
  if (type === "boolean")
    return {
      ...field,
      choices: [
        ["", ""],
        ["true", "true"],
        ["false", "false"],
      ],
    };
  return type === "string" ? field : { ...field, type: type === "number" ? "number" : "integer" };
}

export function askToRun(command: Command, uid?: number): void {
  const { name, description, parameters, rooms } = command;
  const player = playerParameter(command);
  const fields = parameters.map((each): Field => ({
    ...fieldOf(each),
    value: each === player ? uid?.toString() : undefined,
  }));
  const anyRoom: [string, string] = [
    "",
    player === undefined ? "Any room that has it" : "The player's room, or any that has it",
  ];
  if (rooms.length > 1)
    fields.push({
      name: ROOM,
      label: "Run it in",
      choices: [anyRoom, ...rooms.map((room): [string, string] => [room, room])],
      isOptional: true,
    });
  ask({
    title: name,
    text: description,
    fields,
    confirm: "Run",
    async submit(values) {
      const args: Record<string, string | number | boolean> = {};
      for (const { name: key, type } of parameters) {
        const text = values[key];
        if (text !== "")
          args[key] = type === "string" ? text : type === "boolean" ? text === "true" : Number(text);
      }
      const { room, text } = await call("runCommand", {
        name,
        arguments: args,
        room: values[ROOM] || undefined,
      });
      if (text.length <= LONGEST_BRIEF_RESULT && !text.includes("\n"))
        return text || `${name} has run in ${room}.`;
      return tell(name, `It has run in ${room}.`, text);
    },
  });
}

export const view: View = {
  name: "commands",
  title: "Commands",
  route: "commands",
  open(page) {
    page.append(heading("Commands"));
    const body = addBody(page);
    return async () => {
      const { commands } = await call("commands", {});
      const list = table(
        commands,
        "No open room has declared a command. A script does so with DS.Admin:RegisterCommand.",
        [
          { title: "Command", cell: ({ name }) => mono(name) },
          { title: "What it does", cell: ({ description }) => description, style: "wrapped" },
          {
            title: "Takes",
            cell: ({ parameters }) => faint(parameters.map(({ name }) => name).join(", ")),
            style: "wrapped",
          },
          { title: "", cell: (command) => button("Run…", () => askToRun(command)), style: "number" },
        ],
      );
      updateChildren(body, [card([], list)]);
    };
  },
};
