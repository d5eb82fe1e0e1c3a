import { Protocol } from "../core/codec/protocol.js";
import type { Schema } from "../core/codec/schema.js";
import { InputError } from "../core/js/input-error.js";
import type { MessageTypes, Untyped } from "../core/js/typed.js";
import { DEFAULT_SETTINGS } from "../core/settings.js";
import { decodeTables, type TablesOf } from "../services/tables/typed-tables.js";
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

async function fetchFile(address: string, path: string): Promise<Response> {
  const base = new URL(socketUrl(address).replace(/^ws/, "http"));
  const url = new URL(`${base.pathname.replace(/\/$/, "")}/${path}`, base);
  const response = await fetch(url, { signal: AbortSignal.timeout(DEFAULT_SETTINGS.connectTimeout * 1000) });
  if (!response.ok) throw new Error(`${url.href} answered with status ${response.status}`);
  return response;
}

/** The protocol that a server runs now. */
export async function fetchSchema(address: string): Promise<Schema> {
  return (await (await fetchFile(address, "tidewire/protocol.json")).json()) as Schema;
}

/** The design tables that a server gives its players now. */
export async function fetchTables<P extends MessageTypes<P> = Untyped>(
  address: string,
  schema: Schema,
): Promise<TablesOf<P>> {
  const paths = (await (await fetchFile(address, "tidewire/tables.json")).json()) as string[];
  const files = await Promise.all(
    paths.map(async (path): Promise<[string, Uint8Array]> => [
      path,
      new Uint8Array(await (await fetchFile(address, path)).arrayBuffer()),
    ]),
  );
  return decodeTables(files, new Protocol(schema)) as TablesOf<P>;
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
