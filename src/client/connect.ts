import type { Schema } from "../core/codec/schema.js";
import { InputError } from "../core/js/input-error.js";
import type { MessageTypes } from "../core/js/typed.js";
import { DEFAULT_SETTINGS } from "../core/settings.js";
import type { Platform } from "../transport/platform.js";
import { Client, type ClientOptions } from "./typed-client.js";

export interface ConnectOptions extends ClientOptions {
  /** From `fetchSchema`, or the `generated/protocol.json` that the program was built with. */
  schema: Schema;
}

/** `URL.canParse` is newer than the oldest browsers that are supported. */
function isUrl(text: string): boolean {
  try {
    return new URL(text).href !== "";
  } catch {
    return false;
  }
}

/** Checks a server's address, and returns it with the scheme `ws`, `wss`, `tcp` or `tls`. */
export function socketUrl(address: string): string {
  if (!/^((ws|http)s?:\/\/|(tcp|tls):\/\/.+:\d+\/?$)/i.test(address) || !isUrl(address)) {
    throw new InputError(`"${address}" is no server's address; one looks like ws://127.0.0.1:7777`);
  }
  return new URL(address).href.replace(/^http/, "ws").replace(/#.*/, "");
}

/** The protocol that a server runs now. */
export async function fetchSchema(address: string): Promise<Schema> {
  const base = new URL(socketUrl(address).replace(/^ws/, "http"));
  const url = new URL(`${base.pathname.replace(/\/$/, "")}/tidewire/protocol.json`, base);
  const response = await fetch(url, { signal: AbortSignal.timeout(DEFAULT_SETTINGS.connectTimeout * 1000) });
  if (!response.ok) throw new Error(`${url.href} answered with status ${response.status}`);
  return (await response.json()) as Schema;
}

export function connectOn<P extends MessageTypes<P>>(
  platform: Platform,
  address: string,
  options: ConnectOptions,
): Client<P> {
  const url = socketUrl(address);
  return new Client(
    options.schema,
    platform.createScheduler(),
    platform.dial(url),
    options,
    platform.channels?.(url),
  );
}
