import { connect, fetchSchema, type Schema } from "../../../src/client/node.js";
import { fail } from "../../lib/load.js";
import { HOST } from "../../lib/ports.js";
import type { Buy, Profile } from "../rules.js";
import type { Join } from "../system.js";

interface Protocol {
  E_BUY: { read: Buy; write: Buy };
  E_BALANCE: { read: { gold: number }; write: never };
  E_AUDIT: { read: never; write: { key: string } };
  E_PROFILE: { read: Profile; write: never };
  E_RANK: { read: { rank: number }; write: { key: number } };
}

let schema: Promise<Schema> | undefined;

export const join: Join = async (port, room) => {
  const address = `ws://${HOST}:${port}`;
  const client = connect<Protocol>(address, { schema: await (schema ??= fetchSchema(address)), room });
  void client.closed.then(fail);
  await client.joined;
  return {
    buy: async (buy) => (await client.request("E_BUY", buy, { reply: "E_BALANCE" })).gold,
    audit: (key) => client.request("E_AUDIT", { key }, { reply: "E_PROFILE" }),
    rank: async (key) => (await client.request("E_RANK", { key }, { reply: "E_RANK" })).rank,
  };
};
