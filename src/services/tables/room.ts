import type { RoomContext } from "../../server/room/context.js";
import { decodeTables, type Table } from "./typed-tables.js";

/** What a TypeScript room has as `room.tables`. The object stays the same, and a reload replaces the tables in it. */
export function roomTables(room: RoomContext): Record<string, Table> {
  const tables: Record<string, Table> = {};
  function update(): void {
    for (const name of Object.keys(tables)) delete tables[name];
    Object.assign(tables, decodeTables(room.game.tables ?? [], room.game.protocol));
  }
  update();
  room.hooks.onReload.push(update);
  return tables;
}
