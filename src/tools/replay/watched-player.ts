import { ProbeFormat } from "../../core/clock/probe-format.js";
import { byteTools } from "../../core/js/bytes.js";
import type { Seat, ServerLink } from "../../core/link/server-link.js";
import { CHANGES_ID, POSES_ID } from "../../core/replica/format.js";
import { CLOCK_ID, type ToClient } from "../../core/rpc/calls.js";
import type { Scheduler, Timer } from "../../core/time/scheduler.js";
import type { Recording } from "./recording.js";
import { Replay } from "./replay.js";

type Reply = [id: number, error: number, bytes: Uint8Array | undefined];

const probeFormat = new ProbeFormat(byteTools);
const ignore = (): void => undefined;

/** The first item of a list in a map. */
function takeFirst<Item>(lists: Map<number, Item[]>, key: number): Item | undefined {
  return lists.get(key)?.shift();
}

function append<Item>(lists: Map<number, Item[]>, key: number, item: Item): void {
  if (lists.get(key)?.push(item) === undefined) lists.set(key, [item]);
}

/** Sends a client what a replay sends to one recorded player, at the recorded pace. What the client sends changes nothing. */
export class WatchedPlayer implements Seat<Uint8Array>, ToClient<Uint8Array> {
  readonly tooLarge = ignore;
  readonly input = ignore;
  readonly away = ignore;
  readonly back = ignore;
  readonly reloadFailed = ignore;
  private readonly replay: Replay;
  /** The id of each recorded request, by its reply id. */
  private readonly recordedRequests = new Map<number, number>();
  /** The client's own requests get the recorded replies to the same message, in their order. Both are by that message's id. */
  private readonly replies = new Map<number, Reply[]>();
  private readonly waiting = new Map<number, number[]>();
  /** The scheduler's time at which the room would have started. It is unknown until the replay has caught up. */
  private origin: number | undefined;
  private timer: Timer | undefined;
  private hasEnded = false;

  /** The player's session lasts from `since` until `until`, and is shown from `from` on. All are in the recording's seconds. */
  constructor(
    private readonly recording: Recording,
    uid: number,
    private readonly times: { since: number; from: number; until: number },
    private readonly link: ServerLink<Uint8Array>,
    private readonly scheduler: Scheduler,
  ) {
    this.replay = new Replay(recording, {
      output: { print: ignore, printError: ignore, log: ignore },
      viewers: (to) => (to === uid && this.replay.seconds >= times.since ? this : undefined),
      observers: [
        () => ({
          onEvent: (event) => {
            if (event.type === "message" && event.uid === uid && event.replyId !== 0)
              this.recordedRequests.set(event.replyId, event.id);
          },
        }),
      ],
    });
  }

  readonly play = (): void => {
    const { replay, scheduler, times } = this;
    if (this.hasEnded) return;
    const now = this.origin === undefined ? times.from : (scheduler.now() - this.origin) / 1000;
    if (replay.runSliceTo(Math.min(now, times.until))) return scheduler.soon(this.play);
    this.origin ??= scheduler.now() - times.from * 1000;
    if (replay.nextSeconds > times.until) return this.link.close("the recording of this player ends here");
    this.timer = scheduler.at(this.origin + replay.nextSeconds * 1000, this.play);
  };

  /** The page predicts nothing, since it does not have the player's inputs. It shows the player's entity as others saw it. */
  push(id: number, bytes: Uint8Array, unreliable: boolean): void {
    const isOutdated = unreliable && this.origin === undefined;
    if ((id > 0 || id === CHANGES_ID || id === POSES_ID) && !isOutdated)
      this.link.push(id, bytes, unreliable);
  }

  reply(id: number, replyId: number, error: number, bytes: Uint8Array | undefined): void {
    const asked = this.recordedRequests.get(replyId) ?? 0;
    const own = takeFirst(this.waiting, asked);
    this.recordedRequests.delete(replyId);
    if (own === undefined) append(this.replies, asked, [id, error, bytes?.slice()]);
    else this.link.reply(id, own, error, bytes);
  }

  request(id: number, replyId: number, bytes: Uint8Array): void {
    if (id === CLOCK_ID) return this.answerProbe(bytes);
    if (replyId === 0) return;
    const reply = takeFirst(this.replies, id);
    if (reply === undefined) append(this.waiting, id, replyId);
    else this.link.reply(reply[0], replyId, reply[1], reply[2]);
  }

  leave(): void {
    this.hasEnded = true;
    this.scheduler.cancel(this.timer);
  }

  private answerProbe(probe: Uint8Array): void {
    if (this.origin === undefined) return;
    const { header } = this.recording;
    const answer = probeFormat.answer(
      probe,
      header.origin + header.openedAt + this.scheduler.now() - this.origin,
    );
    if (answer !== undefined) this.link.push(CLOCK_ID, answer, true);
  }
}
