// Requests, replies and pushes between a manager and the stack of a VM. These are written by hand, for speed.

import { type ClientPort, type DsPort, type DsReceiver, scriptEvents } from "../../core/port.js";
import type { Outcome } from "../../core/rpc/calls.js";
import type { ClientEvents } from "../../core/rpc/client-manager.js";
import type { Script } from "../../script/script.js";
import { readValue } from "../../vm/values.js";
import type { HostFunction, Vm } from "../../vm/vm.js";

function returnOutcome(vm: Vm, outcome: Outcome): number {
  if (typeof outcome === "number") vm.pushInteger(outcome);
  else vm.pushText(outcome);
  return 1;
}

/** The decoded message is on top of the stack. */
export function startHandler(script: Script): DsReceiver<unknown>["onRequest"] {
  const { vm } = script;
  return (id, uid, replyId, ticket, message) => {
    script.push("handleRequest");
    vm.pushInteger(id);
    vm.pushInteger(uid);
    vm.pushInteger(replyId);
    vm.pushFloat(ticket);
    if (!script.startWithMessage(4, message as number)) return;
    script.push("adoptRequest");
    vm.api.lua_rotate(vm.L, -3, 1);
    for (const number of [uid, replyId, ticket, id]) vm.pushInteger(number);
    script.enter(6);
  };
}

export function stackSends({ vm }: Script, port: DsPort<unknown>): Record<string, HostFunction> {
  return {
    reply: () =>
      returnOutcome(
        vm,
        port.reply(
          vm.numberAt(1),
          vm.numberAt(2),
          vm.numberAt(3)!,
          vm.numberAt(4),
          vm.numberAt(5) ?? (vm.indexUnlessNil(5) === undefined ? undefined : NaN),
          vm.indexUnlessNil(6),
        ),
      ),
    send: () =>
      returnOutcome(vm, port.send(vm.numberAt(1), vm.numberAt(2), vm.indexUnlessNil(3), vm.booleanAt(4))),
    broadcast: () => returnOutcome(vm, port.broadcast(vm.numberAt(1), vm.indexUnlessNil(2), vm.booleanAt(3))),
    multicast: () =>
      returnOutcome(
        vm,
        port.multicast(readValue(vm, 1) as number[], vm.numberAt(2), vm.indexUnlessNil(3), vm.booleanAt(4)),
      ),
  };
}

export function stackClientSends({ vm }: Script, port: ClientPort<number>): Record<string, HostFunction> {
  return {
    send: () => returnOutcome(vm, port.send(vm.numberAt(1), vm.indexUnlessNil(2), vm.numberAt(3))),
    sendUnreliable: () => returnOutcome(vm, port.sendUnreliable(vm.numberAt(1), vm.indexUnlessNil(2))),
  };
}

export function stackClientEvents(script: Script): ClientEvents<number, number> {
  const { vm } = script;
  return scriptEvents<number>({
    onReply(handle, error, message) {
      if (!script.isRunning) return;
      script.push("resume");
      vm.pushInteger(handle);
      vm.pushInteger(error);
      if (message !== undefined) return script.enterWithMessage(2, message);
      vm.api.lua_pushnil(vm.L);
      script.enter(3);
    },
    onPush(id, message) {
      script.push("onPush");
      vm.pushInteger(id);
      script.enterWithMessage(1, message);
    },
    onClockReady: () => script.emit("onClockReady"),
  });
}
