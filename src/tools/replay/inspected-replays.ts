import { basename, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { z } from "zod";
import { InputError } from "../../core/js/input-error.js";
import { type AdminContext, type AdminRoute, route } from "../../server/admin/context.js";
import { EXTENSION } from "../../server/recording/format.js";
import { shorten } from "../inspector/text.js";
import type { ReplayApi, ReplayLine, ReplayState, Timeline } from "./api.js";
import { openRecording, type Recording } from "./recording.js";
import { Replay } from "./replay.js";
import { describeEnding } from "./report.js";
import { WatchServer } from "./watch-server.js";

const MOST_LINES = 200;
const LONGEST_LINE = 20_000;
const MOST_MARKS = 1000;
/** Each page that is opened has a port of its own, and the oldest is closed. */
const MOST_WATCHED = 8;

const fileName = z
  .string()
  .refine(
    (text) => text === basename(text) && text.endsWith(EXTENSION),
    "Name a file in the folder of recordings",
  );
const seconds = z.number().min(0);

/** One recording, and a replay of it that can go to any moment. To go back, it starts again. */
class Seeker {
  private replay!: Replay;
  private lines: ReplayLine[] = [];
  private position = 0;
  /** Typed code has changed the room's Lua, which therefore cannot play on. */
  private isChanged = false;

  constructor(
    readonly name: string,
    readonly recording: Recording,
  ) {
    this.restart();
  }

  timeline(): Timeline {
    const { header, marks, seconds: length, events } = this.recording;
    const shown = marks.slice(0, MOST_MARKS).map((mark) => ({ ...mark, text: shorten(mark.text, 2000) }));
    return {
      room: header.lease.name,
      kind: header.lease.kind,
      startedAt: header.origin + header.openedAt,
      seconds: length,
      events,
      marks: shown,
      moreMarks: marks.length - shown.length,
    };
  }

  async seek(to: number, isBefore: boolean): Promise<ReplayState> {
    // The room exists only after its first event.
    const end = Math.max(isBefore ? to - 1e-6 : to, 0);
    if (this.isChanged || this.replay.seconds > end) this.restart();
    while (this.replay.runSliceTo(end)) await nextTurn();
    this.position = Math.min(end, this.replay.ending === undefined ? Infinity : this.replay.seconds);
    return this.state();
  }

  run(code: string): ReplayState {
    const { console, room } = this.replay;
    if (console === undefined || room.runtime.script?.isRunning !== true)
      throw new InputError("The room's script has ended here. Go to an earlier moment.");
    this.isChanged = true;
    console.run(code);
    return this.state();
  }

  private restart(): void {
    const add = (kind: string, text: string): void => {
      const line = { seconds: this.replay.seconds, kind, text: shorten(text, LONGEST_LINE) };
      if (this.lines.push(line) > 2 * MOST_LINES) this.lines = this.lines.slice(-MOST_LINES);
    };
    const print = (bytes: Uint8Array): void => add("print", Buffer.from(bytes).toString().replace(/\n$/, ""));
    this.lines = [];
    this.isChanged = false;
    this.replay = new Replay(this.recording, {
      output: { print, printError: print, log: add },
      onConsole: add,
    });
  }

  private state(): ReplayState {
    const { replay } = this;
    const { members, world } = replay.room;
    return {
      seconds: this.position,
      events: replay.events,
      players: members.connected().map(({ uid }) => uid),
      entities: world.scene.bodies.size,
      lines: this.lines.slice(-MOST_LINES),
      ending: replay.ending && describeEnding(replay),
      hasParted: replay.difference !== undefined,
    };
  }
}

/** The inspector's routes for replays. One recording is open at a time. */
export class InspectedReplays {
  readonly routes: Record<keyof ReplayApi, AdminRoute> = {
    openReplay: route({
      input: z.object({ name: fileName }),
      run: (query, context) => this.use(query.name, context, (seeker) => seeker.timeline(), true),
    }),
    seekReplay: route({
      input: z.object({ name: fileName, seconds, isBefore: z.boolean().default(false) }),
      run: (query, context) =>
        this.use(query.name, context, (seeker) => seeker.seek(query.seconds, query.isBefore)),
    }),
    runInReplay: route({
      input: z.object({ name: fileName, code: z.string() }),
      run: (query, context) => this.use(query.name, context, (seeker) => seeker.run(query.code)),
    }),
    watchReplay: route({
      input: z.object({ name: fileName, uid: z.int32(), seconds }),
      run: (query, context) =>
        this.use(query.name, context, async ({ recording }) => {
          const server = await WatchServer.open(recording, context.folder, query.uid, query.seconds);
          if (this.watched.push(server) > MOST_WATCHED) this.watched.shift()!.close();
          return { url: server.url };
        }),
    }),
  };
  private seeker: Seeker | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private readonly watched: WatchServer[] = [];

  close(): void {
    for (const server of this.watched.splice(0)) server.close();
  }

  /** A seek takes several turns, so requests wait for each other. */
  private use(
    file: string,
    context: AdminContext,
    body: (seeker: Seeker) => unknown,
    isFresh = false,
  ): Promise<unknown> {
    const result = this.queue.then(async () => {
      if (isFresh || this.seeker?.name !== file)
        this.seeker = new Seeker(
          file,
          await openRecording(join(context.recordingsFolder, file), context.folder),
        );
      return body(this.seeker);
    });
    this.queue = result.catch(() => undefined);
    return result;
  }
}
