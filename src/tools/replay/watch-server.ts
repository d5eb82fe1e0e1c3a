import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { byteTools } from "../../core/js/bytes.js";
import { InputError } from "../../core/js/input-error.js";
import { LinkContext } from "../../core/link/context.js";
import type { Hello } from "../../core/link/frames.js";
import { type Admission, ServerLink } from "../../core/link/server-link.js";
import { INT32_MAX } from "../../core/settings.js";
import { FairQueue } from "../../core/time/fair-queue.js";
import { readGameFolder } from "../../game/folder.js";
import type { Game } from "../../game/game.js";
import { clientSettings } from "../../game/settings.js";
import { serveSite } from "../../server/http/http.js";
import { Site } from "../../server/http/site.js";
import { nodePlatform } from "../../transport/node.js";
import { acceptWebSockets } from "../../transport/websocket-server.js";
import { gameAt, type Recording } from "./recording.js";
import { WatchedPlayer } from "./watched-player.js";

/** The session of a player that is under way at this time, or else the next one, or else the last. */
function sessionAt({ marks, seconds: end }: Recording, uid: number, seconds: number) {
  const own = marks.filter((mark) => mark.uid === uid);
  const sessions = own.flatMap(({ kind, seconds: since }, index) =>
    kind === "join" ? { since, until: own.at(index + 1)?.seconds ?? end } : [],
  );
  const session = sessions.find(({ until }) => until > seconds) ?? sessions.at(-1);
  if (session === undefined) throw new InputError(`The player ${uid} is not in this recording.`);
  return { ...session, from: seconds < session.until ? Math.max(seconds, session.since) : session.since };
}

/** Serves the game's page on loopback, and gives each client that joins the view of one recorded player. */
export class WatchServer implements Admission<Uint8Array> {
  readonly rules: Admission<Uint8Array>["rules"];
  readonly fairQueue: FairQueue;
  private readonly scheduler = nodePlatform.createScheduler();
  private readonly web: Server;
  private readonly token = randomBytes(24).toString("base64url");
  private readonly links = new Set<ServerLink<Uint8Array>>();

  /** The page has the recorded scripts. Its TypeScript and its pictures are not recorded, and come from the game's folder. */
  static async open(
    recording: Recording,
    folder: string,
    uid: number,
    seconds: number,
  ): Promise<WatchServer> {
    const times = sessionAt(recording, uid, seconds);
    const recorded = gameAt(recording, times.from);
    const game = {
      ...recorded,
      files: new Map([...readGameFolder(folder, () => undefined), ...recorded.files]),
    };
    const site = new Site(folder, { isShared: false, isDev: false });
    (await site.prepare(game, []))();
    if (!site.files.has("index.html"))
      throw new InputError("This game has no page, since it has no client/main.lua.");
    const server = new WatchServer(recording, game, site, uid, times);
    await once(server.web.listen(0, "127.0.0.1").unref(), "listening");
    return server;
  }

  private constructor(
    private readonly recording: Recording,
    private readonly game: Game,
    site: Site,
    private readonly uid: number,
    private readonly times: ReturnType<typeof sessionAt>,
  ) {
    const context = new LinkContext(this.scheduler, byteTools);
    const serveFiles = serveSite(site);
    // All that the player got before the chosen moment is sent at once.
    const limits = { ...game.settings.limits, unsentBytes: INT32_MAX };
    this.rules = { connectTimeout: game.settings.connectTimeout, gracePeriod: 0, limits };
    this.fairQueue = new FairQueue(this.scheduler);
    this.web = createServer((request, response) => {
      if (request.url === `/${this.token}`)
        response
          .writeHead(302, { Location: "/", "Set-Cookie": `${this.cookie}; HttpOnly; SameSite=Lax` })
          .end();
      else if (this.isAllowed(request)) serveFiles(request, response);
      else response.writeHead(403).end("Open this page from the inspector.\n");
    });
    acceptWebSockets(this.web, (socket, _, request) => {
      const link = new ServerLink(context, this);
      const listener = link.accept(socket);
      this.links.add(link);
      if (!this.isAllowed(request) || request.headers.origin !== this.origin)
        link.close("open this page from the inspector");
      return listener;
    });
  }

  /** Whoever has it can watch. */
  get url(): string {
    return `${this.origin}/${this.token}`;
  }

  admit(link: ServerLink<Uint8Array>, { account }: Hello): void {
    const { uid, recording, times, scheduler } = this;
    // Any sign-in succeeds, so that a page which asks for one goes on to join.
    if (account !== undefined) link.sendAccount({ uid, name: account.name ?? "", session: "", device: "" });
    if (account !== undefined && account.action !== "join") return link.close("");
    const { requestTimeout, limits } = clientSettings(this.game.settings);
    const room = recording.header.lease.name;
    const player = new WatchedPlayer(recording, uid, times, link, scheduler);
    link.welcome(
      { uid, room, key: "replay", gracePeriod: 0, requestTimeout, limits, pass: "", home: "" },
      player,
    );
    player.play();
  }

  find(_key: string, asking: ServerLink<Uint8Array>): undefined {
    asking.close("a replay cannot be resumed");
    return undefined;
  }

  follow(): void {}

  delayOfLargeFrame(): number {
    return 0;
  }

  noteAway(): void {}

  forget(link: ServerLink<Uint8Array>): void {
    this.links.delete(link);
  }

  close(): void {
    for (const link of this.links) link.close("the replay has been closed");
    this.web.close();
    this.web.closeAllConnections();
  }

  private get origin(): string {
    return `http://127.0.0.1:${(this.web.address() as AddressInfo).port}`;
  }

  /** A browser shares cookies between ports, so each server's has a name of its own. */
  private get cookie(): string {
    return `replay-${(this.web.address() as AddressInfo).port}=${this.token}`;
  }

  private isAllowed({ headers }: IncomingMessage): boolean {
    return this.web.listening && headers.cookie?.split("; ").includes(this.cookie) === true;
  }
}
