import { Client } from "@colyseus/sdk";
import { fail } from "../../lib/load.js";
import { HOST } from "../../lib/ports.js";
import type { Join } from "../system.js";

const roomIds = new Map<string, string>();

export const join: Join = async (port, name) => {
  const client = new Client(`ws://${HOST}:${port}`);
  const id = roomIds.get(name);
  const room = await (id === undefined ? client.create("shop") : client.joinById(id));
  roomIds.set(name, room.roomId);
  room.reconnection.enabled = false;
  room.onLeave((code: number) => fail(`close code ${code}`));
  return {
    buy: (buy) => room.request("buy", buy),
    audit: (key) => room.request("audit", key),
  };
};
