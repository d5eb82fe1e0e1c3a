// The admin API. Each export of these files is a route of that name.

export * from "./access.js";
export * from "./commands.js";
export * from "./documents.js";
export * from "./errors.js";
export * from "./overview.js";
export * from "./players.js";
export * from "./profile.js";
export * from "./recordings.js";
