import type { RequestListener } from "node:http";
import { InputError } from "../../core/js/input-error.js";
import type { Log } from "../../core/log.js";
import type { Rooms } from "../rooms.js";
import { runRoute } from "./api.js";
import { ClusterView } from "./cluster-view.js";
import type { AdminContext, AdminRoute } from "./context.js";
import { serveAdmin } from "./http.js";
import { Unavailable } from "./route.js";
import * as adminRoutes from "./routes/index.js";

/** Wrong guesses are not limited, since that would let anyone lock the operators out. So a token must be long. */
const TOKEN = /^[!-~]{16,}$/;

export interface AdminOptions {
  folder: string;
  recordingsFolder: string;
  token: string | undefined;
  log: Log;
  /** The inspector's, which only `dev` has. */
  devRoutes: Record<string, AdminRoute> | undefined;
}

/** The admin console and its API. */
export class Admin {
  readonly listener: RequestListener;
  private readonly routes: Map<string, AdminRoute>;
  private context: AdminContext | undefined;

  constructor(private readonly options: AdminOptions) {
    const { log, devRoutes } = options;
    // A secret that comes from a file often ends in a line break.
    const token = options.token?.trim() ?? "";
    if (!TOKEN.test(token))
      throw new InputError(
        "The admin port needs a token of at least 16 ASCII characters, without spaces, in TIDEWIRE_ADMIN_TOKEN. " +
          "`openssl rand -hex 24` makes one.",
      );
    this.routes = new Map<string, AdminRoute>(Object.entries({ ...adminRoutes, ...devRoutes }));
    this.listener = serveAdmin({
      token,
      isDev: devRoutes !== undefined,
      log,
      find: (name) => {
        const [route, context] = [this.routes.get(name), this.context];
        if (context === undefined) throw new Unavailable("The server is starting.");
        return route && ((input, caller) => runRoute(name, route, input, context, caller));
      },
    });
  }

  open(rooms: Rooms): void {
    const { folder, recordingsFolder } = this.options;
    this.context = {
      folder,
      recordingsFolder,
      rooms,
      cluster: new ClusterView(rooms.bus),
      routeNames: [...this.routes.keys()],
    };
  }
}
