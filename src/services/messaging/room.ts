import { createDsPort } from "../../core/port.js";
import { TOO_MANY_HANDLERS } from "../../core/rpc/calls.js";
import { defineRoomService } from "../../server/room/context.js";
import { room as declaration } from "./declaration.js";
import { startHandler, stackSends } from "./stack.js";
import { typedMessaging } from "./typed-messaging.js";

/** A Lua room calls the implementation with ids. A TypeScript room names its messages, and so has code of its own. */
export const messaging = defineRoomService(
  declaration,
  (room) => {
    const { manager, script } = room.runtime;
    const port = createDsPort(script!.environment.protocol, manager, { onRequest: startHandler(script!) });
    return {
      ...port,
      handWritten: stackSends(script!, port),
      reportRunning(uid: number, count: number) {
        if (count > room.game.settings.limits.runningHandlers)
          room.members.kick(uid, TOO_MANY_HANDLERS, "limit");
      },
    };
  },
  typedMessaging,
);
