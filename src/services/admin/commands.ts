import { InputError } from "../../core/js/input-error.js";
import { didYouMean } from "../../core/nearest.js";
import type { RoomContext } from "../../server/room/context.js";
import { PARAMETER_TYPES } from "./declaration.js";

const NAME = /^[A-Za-z][\w.-]{0,63}$/;

export interface CommandParameter {
  name: string;
  type: (typeof PARAMETER_TYPES)[number];
  isOptional?: boolean;
}

export interface CommandOptions {
  description?: string;
  parameters?: CommandParameter[];
}

export interface Command extends Required<CommandOptions> {
  name: string;
}

export type CommandArguments = Record<string, string | number | boolean | undefined>;

export interface CommandResult {
  text?: string;
  problem?: string;
}

export type RunCommand = (
  args: CommandArguments,
  operator: string,
  done: (result: CommandResult) => void,
) => void;

const FITS: Record<CommandParameter["type"], (value: unknown) => boolean> = {
  string: (value) => typeof value === "string",
  integer: Number.isSafeInteger,
  number: Number.isFinite,
  boolean: (value) => typeof value === "boolean",
  uid: (value) => typeof value === "number" && value === (value | 0),
};

export function checkCommand(name: string, options: CommandOptions): Command {
  // An empty list from Lua is a table like any other.
  const parameters = Array.from(options.parameters ?? [], ({ name: own, type, isOptional = false }) => ({
    name: own,
    type,
    isOptional,
  }));
  const names = parameters.map((parameter) => parameter.name);
  for (const each of [name, ...names])
    if (!NAME.test(each))
      throw new InputError(
        `the name of a command or a parameter is a letter and at most 63 more letters, digits, _, . or -, not ${JSON.stringify(each)}`,
      );
  if (new Set(names).size < names.length)
    throw new InputError(`two parameters of ${name} have the same name`);
  if (parameters.some(({ type }) => !PARAMETER_TYPES.includes(type)))
    throw new InputError(`a parameter's type is one of ${PARAMETER_TYPES.join(", ")}`);
  return { name, description: options.description ?? "", parameters };
}

function findMistake({ name, parameters }: Command, args: CommandArguments): string | undefined {
  const names = parameters.map((parameter) => parameter.name);
  const unknown = Object.keys(args).find((key) => !names.includes(key));
  if (unknown !== undefined) return `${name} has no parameter ${unknown}${didYouMean(unknown, names)}`;
  const given = new Map(Object.entries(args));
  const wrong = parameters.find(({ name: key, type, isOptional }) =>
    given.has(key) ? !FITS[type](given.get(key)) : isOptional !== true,
  );
  return wrong && `${name} needs ${wrong.name}, of the type ${wrong.type}`;
}

/** The commands that one room has declared. */
export class RoomCommands {
  readonly byName = new Map<string, { command: Command; run: RunCommand }>();
  private readonly running = new Set<(result: CommandResult) => void>();

  constructor(room: RoomContext) {
    const { byRoom } = room.server.shared(Commands);
    byRoom.set(room.lease.name, this);
    room.hooks.onClosed.push(() => {
      byRoom.delete(room.lease.name);
      for (const finish of this.running)
        finish({ problem: "the room has closed before the command had ended" });
    });
  }

  run(name: string, args: CommandArguments, operator: string, done: (result: CommandResult) => void): void {
    const found = this.byName.get(name);
    const problem =
      found === undefined ? `the room has no command ${name}` : findMistake(found.command, args);
    if (problem !== undefined) return done({ problem });
    const finish = (result: CommandResult): void => void (this.running.delete(finish) && done(result));
    this.running.add(finish);
    found!.run(args, operator, finish);
  }
}

/** The rooms of a process that have declared commands. */
export class Commands {
  readonly byRoom = new Map<string, RoomCommands>();
}
