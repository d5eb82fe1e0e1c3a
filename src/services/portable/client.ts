// The services of a client. They run as Lua too, in a native host.

export { accounts } from "../accounts/portable/client.js";
export { messaging } from "../messaging/portable/client.js";
export { prediction } from "../prediction/portable/client.js";
export { rooms } from "../rooms/portable/client.js";
export { updates } from "../updates/portable/client.js";
export { world } from "../world/portable/client.js";
