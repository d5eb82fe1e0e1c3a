import type { Implementation } from "../../../api/implementation.js";
import type { ClientLua } from "../../../core/client/lua.js";
import { type ClientPort, createClientPort } from "../../../core/port.js";
import type { ClientManager } from "../../../core/rpc/client-manager.js";
import type { client as declaration } from "../declaration.js";

export function messaging<Value, Bytes>(client: {
  readonly script: ClientLua<Value, Bytes>;
  readonly manager: ClientManager<Value, Bytes, number>;
}): Implementation<typeof declaration> & ClientPort<Value> {
  const { script, manager } = client;
  return {
    ...createClientPort(script.environment.protocol, manager),
    refuseSends: (isRefusing) => (manager.refusesSends = isRefusing),
  };
}
