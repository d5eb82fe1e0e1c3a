import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import { pathToFileURL } from "node:url";
import { benchPath } from "./paths.js";

export const HOST = "127.0.0.1";

/** The port of a server that has been told to listen. */
export async function portOf(server: Server): Promise<number> {
  if (!server.listening) await once(server, "listening");
  return (server.address() as AddressInfo).port;
}

export const { freePort } = (await import(
  pathToFileURL(benchPath("../scripts/free-port.js")).href
)) as typeof import("../../scripts/free-port.js");
