import { InputError } from "../../core/js/input-error.js";
import type { Script } from "../../script/script.js";
import { readValue } from "../../vm/values.js";
import type { HostFunction } from "../../vm/vm.js";
import type { RoomHost } from "./logic.js";

/** The other side of lua/runtime/lobby.lua. */
export function lobbyPort(script: Script, { lobby, lock }: RoomHost): Record<string, HostFunction> {
  const { vm } = script;

  function asking(ask: (answer: (...results: unknown[]) => void) => void): HostFunction {
    return () => {
      const handle = vm.numberAt(1);
      try {
        ask((...results) => script.call("onAnswer", handle, ...results));
        return 0;
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        return script.returnValue(error.message);
      }
    };
  }

  return {
    createRoom: asking((answer) => {
      const seats = readValue(vm, 4) as number[];
      lobby.createRoom(
        { kind: vm.textAt(2), options: vm.bytesAt(3), seats, isPublic: vm.booleanAt(5) },
        answer,
      );
    }),
    listRooms: asking((answer) =>
      lobby.listRooms(vm.textAt(2), vm.numberAt(3), (rooms, problem) => {
        const listed = rooms.map((room) => ({
          Name: room.name,
          Players: room.players,
          Capacity: room.capacity,
          Open: room.isOpen,
          Locked: room.isLocked,
          Options: room.options,
        }));
        answer(listed, problem);
      }),
    ),
    lock: () => (lock(vm.booleanAt(1)), 0),
  };
}
