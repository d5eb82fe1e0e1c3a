import { type GamePack, packGame } from "../../core/js/game-pack.js";
import type { FrameWriter } from "../../core/link/frame-writer.js";
import { FOLLOWS_DEV, FrameType, type Hello, LONGEST_REPORT } from "../../core/link/frames.js";
import type { ServerLink } from "../../core/link/server-link.js";
import type { Log } from "../../core/log.js";
import type { Game } from "../../game/game.js";
import { editPack, wholePack } from "../../game/pack.js";
import { asReportText } from "../client-errors.js";

interface Player {
  readonly uid: number;
  readonly link: ServerLink<Uint8Array>;
  readonly hello: Hello;
  readonly roomName: string;
  /** The `follows` of the client's `Hello`. It is empty if the client takes no edits. */
  follows: string;
}

/**
 * Sends each edit to the pages that this server has served, and under `dev` to any client that asks.
 * Other clients, such as installed games, get no edits.
 */
export class ClientReloads {
  /** Every version that a page can have got from this process. */
  private readonly served = new Set<string>();
  private whole: Uint8Array | undefined;
  /** Under `dev`, why the last edit was refused. */
  private problem: string | undefined;
  private hasLoggedFailure = false;
  private hasShownRoomError = false;
  /** The latest error of each room that runs another version than the clients. */
  private readonly errorsAhead = new Map<string, { report: string; game: Game }>();

  constructor(
    /** The version that the clients have been sent. It follows the server's once every room has taken an edit. */
    private published: Game,
    private readonly writer: FrameWriter<Uint8Array>,
    private readonly isDev: boolean,
    private readonly log: Log,
  ) {
    this.served.add(wholePack(published).version);
  }

  /**
   * Sends the current version to a client that has just joined with an older one, as a page may that loaded
   * before an edit.
   */
  catchUp(player: Player): void {
    if (!this.isDev && !this.served.has(player.follows)) player.follows = "";
    const { version } = wholePack(this.published);
    if (player.follows !== "" && player.follows !== FOLLOWS_DEV && player.follows !== version) {
      player.link.sendReload((this.whole ??= this.frame(wholePack(this.published))));
    }
    if (player.follows !== "" && this.problem !== undefined) player.link.reportFailedReload(this.problem);
  }

  update(game: Game, players: Player[]): void {
    const edit = editPack(this.published, game);
    // An edit with nothing in it for the clients still clears their notices of errors.
    const mustSend =
      edit.version !== wholePack(this.published).version ||
      this.problem !== undefined ||
      this.hasShownRoomError;
    this.published = game;
    this.whole = this.problem = undefined;
    this.hasLoggedFailure = this.hasShownRoomError = false;
    this.served.add(edit.version);
    const frame = this.frame(edit);
    for (const player of mustSend ? players : []) if (player.follows !== "") player.link.sendReload(frame);
    // Rooms take an edit before the clients do, so the notices that have just been cleared may be about the new code.
    for (const [room, error] of this.errorsAhead)
      if (error.game === game) this.showRoomError(room, game, error.report, players);
    this.errorsAhead.clear();
  }

  /**
   * Sends a room's error to its players who have asked for that. The text quotes `server/`, so this is for `dev`
   * only.
   */
  showRoomError(room: string, game: Game, report: string, players: Iterable<Player>): void {
    if (game !== this.published) this.errorsAhead.set(room, { report, game });
    for (const { hello, roomName, link } of players) {
      if (hello.wantsErrors !== true || roomName !== room) continue;
      this.hasShownRoomError = true;
      link.reportError(report.slice(0, LONGEST_REPORT), 0);
    }
  }

  /** Tells clients why an edit was refused. The text may quote `server/`, so it is sent only under `dev`. */
  reportFailure(problem: string, players: Iterable<Player>): void {
    if (!this.isDev) return;
    this.problem = problem;
    for (const player of players) if (player.follows !== "") player.link.reportFailedReload(problem);
  }

  /**
   * Logs only the first report for each edit: every client has the same failure, and a hostile one could flood
   * the log.
   */
  logClientFailure(player: Player, problem: string): void {
    if (player.follows === "" || this.served.size === 1 || this.hasLoggedFailure) return;
    this.hasLoggedFailure = true;
    this.log(
      "error",
      `The client of player ${player.uid} says that it did not take the edit: ${asReportText(problem)}`,
    );
  }

  private frame(pack: GamePack): Uint8Array {
    return this.writer.withBody(FrameType.Reload, Buffer.concat(packGame(pack)));
  }
}
