import { createGame } from "../../../src/game/game.js";
import { callback, defineHost, fn, hostObject } from "../../../src/api/host/index.js";
import type { RoomRuntime } from "../../../src/server/runtimes/runtime.js";
import { Stage } from "../../../src/tools/testing/stage.js";
import { Counter, luaCode, luaLoops, summing, type Workloads } from "./workloads.js";

const PROTO = `syntax = "proto3";
  message Step { int32 by = 1; }
  message Packet { oneof payload { Step ask = 1; Step answer = 2; } }`;

const MAIN = `${luaCode()}
  Keep(Sum)
  DS.Network:RegisterMessage(MessageEnum.E_ASK, {}, function(_, _, step, reply)
    reply(0, MessageEnum.E_ANSWER, { by = step.by })
  end)`;

/** `Step { by: 1 }`. */
const STEP = Uint8Array.of(8, 1);

function fail(text: string): never {
  throw new Error(text);
}

/** A room as the server makes it, with the default guards. */
function startRoom(keep: (sum: (a: number, b: number) => number) => void): Required<RoomRuntime> {
  const host = defineHost({
    expose: {
      Add: fn(["number", "number"], "number", (a, b) => a + b),
      Total: fn([{ x: "number", y: "number", z: "number" }], "number", ({ x, y, z }) => x + y + z),
      Keep: fn([callback(["number", "number"], "number")], keep),
      counter: hostObject(new Counter())
        .field("step", "number", "step")
        .method("next", ["number"], "number", (counter, sum) => counter.next(sum)),
    },
  });
  const game = createGame(
    new Map([
      ["proto/game.proto", Buffer.from(PROTO)],
      ["server/main.lua", Buffer.from(MAIN)],
    ]),
  );
  const log = (_level: string, text: string): never => fail(text);
  const { rooms } = new Stage(game, {
    output: { print() {}, printError() {}, log },
    serverHost: host,
  });
  if (!rooms.isReady()) fail("the room has not started");
  return rooms.find("main")!.runtime as Required<RoomRuntime>;
}

export default function tidewire(): Workloads {
  let sumInCoroutine!: (a: number, b: number) => number;
  const { script, manager } = startRoom((sum) => void (sumInCoroutine = sum));
  const { vm } = script;

  function find(name: string): (a: number, b?: number) => number {
    vm.load(Buffer.from(`return ${name}`), "=bench");
    vm.call(0, 1);
    const reference = vm.retain();
    return (a, b = 0) => {
      vm.pushRetained(reference);
      vm.api.lua_pushnumber(vm.L, a);
      vm.api.lua_pushnumber(vm.L, b);
      if (!script.enter(2, 1)) fail(`${name} has failed`);
      const result = vm.numberAt(-1)!;
      vm.api.lua_settop(vm.L, -2);
      return result;
    };
  }

  let answered = 0;
  let replyId = 0;
  manager.join(1, { reply: (_id, _replyId, _error, bytes) => (answered += bytes![1]), push() {} });

  return {
    "call-in": summing(find("Sum")),
    ...luaLoops(find),
    callback: summing(sumInCoroutine),
    handler(count) {
      answered = 0;
      for (let index = 0; index < count; index++) manager.receive(1, 1, ++replyId, STEP);
      return answered;
    },
  };
}
