import type { RoomScript } from "../../server/runtimes/room-script.js";
import type { Script } from "../../script/script.js";
import type { CreateLogic } from "../../server/runtimes/logic.js";
import type { LiveHost } from "./live-host.js";
import { withVirtualDate } from "./virtual-date.js";

/** Has `prepare` see each Lua room's script before it loads, with the host exposed. */
export function preparing(
  host: LiveHost,
  prepare: (script: Script, name: string) => void = () => undefined,
): (createLogic: CreateLogic) => CreateLogic {
  return (createLogic) => (room) => {
    const logic = withVirtualDate(room.scheduler, () => createLogic(room));
    const { script } = logic as Partial<RoomScript>;
    if (script !== undefined) {
      host.exposeTo(script, room.log);
      prepare(script, room.name);
    }
    return logic;
  };
}
