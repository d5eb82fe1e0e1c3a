import { inspect } from "node:util";
import type { Protocol } from "../../core/codec/protocol.js";
import { InputError } from "../../core/js/input-error.js";
import type { ToClient } from "../../core/rpc/calls.js";
import { INT32_MAX } from "../../core/settings.js";
import type { RoomContext } from "../../server/room/context.js";
import type { RoomEvent } from "../../server/room/events.js";
import type { RoomObserver } from "../../server/room/observer.js";
import { predictionOf } from "../../services/prediction/room-prediction.js";
import { type Direction, type PlayerRow, type PredictionRow, RECENT_TICKS } from "./api.js";
import { Console } from "./console.js";
import type { LogBuffer } from "./log-buffer.js";
import { shorten } from "./text.js";
import { Times } from "./times.js";
import type { Exchange, TrafficSource, Traffic } from "./traffic.js";

const LONGEST_ACCOUNT = 200;

/** The labels in the Time tab for the events that are not messages. */
const TIMED_EVENTS: Record<string, string | undefined> = {
  stepInputs: "Tick: Step",
  update: "Tick: Update",
  world: "Tick: the world",
  onPlayerJoin: "OnPlayerJoin",
  onPlayerLeave: "OnPlayerLeave",
  timer: "Timers and waits",
};

/** What the inspector knows of a player beyond what the room does. */
interface PlayerTraffic {
  /** The requests that have no reply yet, by reply id. */
  readonly unanswered: Map<number, Exchange>;
}

/** The records that all rooms write to. */
export interface SharedRecords {
  readonly traffic: Traffic;
  readonly times: Times;
  readonly logBuffer: LogBuffer;
}

/** Observes one room, and can send messages into it and out of it. */
export class ObservedRoom implements TrafficSource, RoomObserver {
  readonly name: string;
  readonly times: Times;
  readonly recentTicks: number[] = [];
  /** Only a Lua room has a console. */
  console: Console | undefined;
  isInjecting = false;
  private readonly byUid = new Map<number, PlayerTraffic>();

  constructor(
    readonly context: RoomContext,
    private readonly records: SharedRecords,
    readonly onClosed: () => void,
  ) {
    this.name = context.lease.name;
    this.times = new Times(records.times);
  }

  /** The room's own protocol, which is older than the server's if this room alone has refused an edit. */
  protocol(): Protocol {
    return this.context.game.protocol;
  }

  players(): PlayerRow[] {
    return this.context.members.connected().map(({ uid, account, isAway, roundTrip }) => ({
      uid,
      room: this.name,
      account: describeAccount(account),
      roundTrip,
      isAway,
      prediction: this.predictionRow(uid),
    }));
  }

  private predictionRow(uid: number): PredictionRow | undefined {
    const owner = predictionOf(this.context)?.ownerOf(uid);
    const buffer = owner?.controls.values().next().value?.buffer;
    if (owner === undefined || buffer === undefined) return undefined;
    const { corrections, latestCorrection } = owner;
    return {
      buffer: buffer.depth,
      lateShare: buffer.lateTicks / Math.max(buffer.ticks, 1),
      corrections,
      latestCorrection,
    };
  }

  /** Sends a message as a player or as the room. Without UIDs, a push goes to everyone. */
  inject(direction: Direction, uids: number[] | undefined, id: number, bytes: Uint8Array): void {
    const present = new Map(this.context.members.connected().map((member) => [member.uid, member]));
    const absent = uids?.find((uid) => !present.has(uid));
    if (absent !== undefined) throw new InputError(`Player ${absent} is not in the room.`);
    const members = uids?.map((uid) => present.get(uid)!) ?? [...present.values()];
    if (members.length === 0) throw new InputError("Nobody is in the room.");
    if (direction === "request" || direction === "message") {
      if (uids?.length !== 1) throw new InputError("Choose the player that it comes from.");
      const [uid] = uids;
      if (members[0].phase !== "playing") throw new InputError(`OnPlayerJoin(${uid}) has not ended yet.`);
      // Clients count their reply ids up from 1, so ids from the top cannot collide with theirs.
      let replyId = INT32_MAX;
      while (this.byUid.get(uid)!.unanswered.has(replyId)) replyId--;
      this.isInjecting = true;
      this.context.receive({
        type: "message",
        uid,
        id,
        replyId: direction === "request" ? replyId : 0,
        bytes,
      });
    } else {
      this.isInjecting = true;
      for (const { peer } of members) peer.push(id, bytes, direction === "unreliable push");
      this.isInjecting = false;
    }
  }

  readonly onRuntime = (): void => {
    const { runtime } = this.context;
    const write: ConstructorParameters<typeof Console>[1] = (kind, text) =>
      this.records.logBuffer.add(kind, text, this.name);
    this.console = runtime.script && new Console(this.context, write);
  };

  readonly onEvent = (event: RoomEvent): void => {
    if (event.type === "leave") this.byUid.delete(event.uid);
    if (event.type !== "message") return;
    const { uid, id, replyId, bytes } = event;
    const player = this.byUid.get(uid)!;
    if (id < 0 && replyId === 0 && bytes !== undefined) return;
    const exchange = this.records.traffic.record(this, replyId === 0 ? "message" : "request", uid, id, bytes);
    // What the handler sends in turn is the game's own.
    this.isInjecting = false;
    if (replyId !== 0) player.unanswered.set(replyId, exchange);
  };

  readonly onRun = (name: string, milliseconds: number, place?: string): void => {
    const label = place === undefined ? TIMED_EVENTS[name] : name;
    if (label !== undefined) this.times.add(label, place ?? this.context.lease.kind, milliseconds);
  };

  readonly onTick = (milliseconds: number): void => {
    if (this.recentTicks.push(milliseconds) > RECENT_TICKS) this.recentTicks.shift();
  };

  readonly tap = (uid: number, link: ToClient<Uint8Array>): ToClient<Uint8Array> => {
    const { traffic } = this.records;
    const unanswered = new Map<number, Exchange>();
    this.byUid.set(uid, { unanswered });
    return {
      reply: (id, replyId, code, bytes) => {
        const request = unanswered.get(replyId);
        unanswered.delete(replyId);
        if (request !== undefined) traffic.recordReply(this, request, id, code, bytes);
        // The client would warn of a reply that it has not asked for.
        if (request?.isInjected !== true) link.reply(id, replyId, code, bytes);
      },
      push: (id, bytes, unreliable) => {
        if (id > 0) traffic.recordPush(this, uid, id, bytes, unreliable);
        link.push(id, bytes, unreliable);
      },
    };
  };
}

function describeAccount(account: unknown): string {
  if (account === undefined || account === null) return "";
  return shorten(inspect(account, { breakLength: Infinity, depth: 1 }), LONGEST_ACCOUNT);
}
