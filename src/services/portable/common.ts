// The services that every script has, in a room and in a client.

export { assets } from "../assets/portable/common.js";
export { clock } from "../clock/portable/common.js";
export { tables } from "../tables/portable/common.js";
