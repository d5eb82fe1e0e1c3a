import type { MessageTypes, Untyped } from "../core/js/typed.js";
import { nodePlatform } from "../transport/node.js";
import { connectOn, type ConnectOptions } from "./connect.js";
import type { Client } from "./typed-client.js";

export { fileCredentials } from "../services/accounts/devices/node.js";
export * from "./common.js";

/** Starts to join a room. It returns at once, so that listeners are in place before the first push. */
export function connect<P extends MessageTypes<P> = Untyped>(
  address: string,
  options: ConnectOptions,
): Client<P> {
  return connectOn(nodePlatform, address, options);
}
