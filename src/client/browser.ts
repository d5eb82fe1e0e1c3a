import type { MessageTypes, Untyped } from "../core/js/typed.js";
import { browserCredentials } from "../services/accounts/devices/browser.js";
import { createBrowserPlatform } from "../transport/browser.js";
import { connectOn, type ConnectOptions } from "./connect.js";
import type { Client } from "./typed-client.js";

export * from "./common.js";

/** Starts to join a room. It returns at once, so that listeners are in place before the first push. */
export function connect<P extends MessageTypes<P> = Untyped>(
  address: string,
  options: ConnectOptions,
): Client<P> {
  const credentials = browserCredentials(address);
  return connectOn(createBrowserPlatform(), address, { rejoinAfterRestart: true, credentials, ...options });
}
