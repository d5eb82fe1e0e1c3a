// The services of a room. Each one's folder has its `declaration.ts`, which the build finds by itself.

export { accounts } from "./accounts/room.js";
export { admin } from "./admin/room.js";
export { http } from "./http/room.js";
export { matchmaker } from "./matchmaker/room.js";
export { messaging } from "./messaging/room.js";
export { players } from "./players/room.js";
export { prediction } from "./prediction/room.js";
export { presence } from "./presence/room.js";
export { requests } from "./requests/room.js";
export { rooms } from "./rooms/room.js";
export { schedule } from "./schedule/room.js";
export { store } from "./store/room.js";
export { topics } from "./topics/room.js";
export { world } from "./world/room.js";
