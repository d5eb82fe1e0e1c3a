import type { Implementation } from "../../api/implementation.js";
import { defineRoomService, type RoomContext } from "../../server/room/context.js";
import { room as declaration } from "./declaration.js";
import { Subscriptions } from "./subscriptions.js";
import { RoomTopics } from "./typed-topics.js";

function implementForLua(room: RoomContext): Implementation<typeof declaration> {
  const subscriptions = new Subscriptions(room);
  return {
    listen: (topic, handle) =>
      subscriptions.listen(topic, (bytes) => room.receive({ type: "result", handle, values: [bytes] })),
    ignore: (topic) => subscriptions.ignore(topic),
    send: (topic, bytes) => subscriptions.publish(topic, bytes),
  };
}

export const topics = defineRoomService(declaration, implementForLua, (room) => ({
  topics: new RoomTopics(room),
}));
