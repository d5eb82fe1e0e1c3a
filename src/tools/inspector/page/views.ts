import type { View } from "./view.js";

/** In the order of their tabs. The page opens on the first that the server has. */
export const VIEWS: Promise<{ view: View }>[] = [
  import("./views/inspector.js"),
  import("./views/overview.js"),
  import("./views/rooms.js"),
  import("./views/players.js"),
  import("./views/player.js"),
  import("./views/bans.js"),
  import("./views/errors.js"),
  import("./views/recordings.js"),
  import("./views/replay.js"),
  import("./views/documents.js"),
  import("./views/commands.js"),
  import("./views/profiler.js"),
  import("./views/audit.js"),
];
