import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";

/** The port of a server that has been told to listen. */
export async function portOf(http: Server): Promise<number> {
  if (!http.listening) await once(http, "listening");
  return (http.address() as AddressInfo).port;
}
