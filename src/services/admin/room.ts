import type { Later } from "../../api/implementation.js";
import { methodsOf, refuseInTransaction } from "../../api/typescript-methods.js";
import { InputError } from "../../core/js/input-error.js";
import { logThrown } from "../../core/js/typed.js";
import { defineRoomService, type RoomContext } from "../../server/room/context.js";
import {
  checkCommand,
  type Command,
  type CommandArguments,
  type CommandOptions,
  type CommandResult,
  RoomCommands,
} from "./commands.js";
import { room as declaration } from "./declaration.js";
import { describeStoreFailure } from "../store/store-error.js";

type Listener = (run: number, name: string, args: unknown, operator: string) => void;

/** A room that is closing waits for the write, so a ban in its last moment is not lost. */
function fromStore<Result>(room: RoomContext, start: () => Promise<Result>): Later<Result> {
  const { beforeClose } = room.hooks;
  return (deliver) => {
    let resumeClosing: (() => void) | undefined;
    const wait = (resume: () => void): void => void (resumeClosing = resume);
    beforeClose.push(wait);
    void start()
      .then(deliver, (error: Error) => deliver(undefined, describeStoreFailure(error)))
      .then(() =>
        resumeClosing === undefined
          ? beforeClose.splice(beforeClose.indexOf(wait), 1)
          : room.scheduler.soon(resumeClosing),
      );
  };
}

function implement(room: RoomContext) {
  const { access } = room.server;
  const runs = new Map<number, (result: CommandResult) => void>();
  let commands: RoomCommands | undefined;
  let listener: Listener;
  let lastRun = 0;
  return {
    banPlayer(uid: number, options: { seconds?: number; reason?: string } = {}): Later<void> {
      const ban = access.makeBan(uid, options);
      return fromStore(room, () => access.ban(ban));
    },
    unbanPlayer: (uid: number): Later<boolean> => fromStore(room, () => access.unban(uid)),
    checkCommand: (name: string, options: unknown) =>
      JSON.stringify(checkCommand(name, options as CommandOptions)),
    addCommand(json: string): void {
      const command = JSON.parse(json) as Command;
      (commands ??= new RoomCommands(room)).byName.set(command.name, {
        command,
        run(args, operator, done) {
          runs.set(++lastRun, done);
          listener(lastRun, command.name, args, operator);
        },
      });
    },
    removeCommand: (name: string) => void commands!.byName.delete(name),
    listen: (callback: Listener) => void (listener = callback),
    finish(run: number, text: string | undefined, problem: string | undefined): void {
      runs.get(run)!({ text, problem });
      runs.delete(run);
    },
  };
}

export const admin = defineRoomService(declaration, implement, (room) => {
  let commands: RoomCommands | undefined;
  return {
    ...methodsOf(declaration, implement(room), "DS.Players"),
    admin: {
      /** What the handler returns is shown to the operator. It refuses by throwing. */
      registerCommand(
        name: string,
        options: CommandOptions,
        handler: (args: CommandArguments, operator: string) => string | void | Promise<string | void>,
      ): void {
        refuseInTransaction("registerCommand");
        const command = checkCommand(name, options);
        commands ??= new RoomCommands(room);
        if (commands.byName.has(name)) throw new InputError(`this room has a command named ${name} already`);
        commands.byName.set(name, {
          command,
          run: (args, operator, deliver) =>
            void Promise.resolve()
              .then(() => handler(args, operator))
              .then(
                (text) => deliver({ text: text ?? undefined }),
                (error: unknown) => {
                  logThrown(room.log, error);
                  deliver({ problem: error instanceof Error ? error.message : String(error) });
                },
              ),
        });
      },
    },
  };
});
