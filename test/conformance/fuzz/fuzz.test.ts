import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Client } from "../../../src/client/typed-client.js";
import type { DialListener, Socket } from "../../../src/core/link/socket.js";
import { VirtualTime } from "../../../src/core/time/virtual-time.js";
import { loadSchema } from "../../../src/protocol/index.js";
import { toBytes } from "../../support/games.js";
import { stageOf } from "../../support/stage.js";
import { type Frame, HELLO, messageReader, WELCOME, writeBatch } from "../../support/wire.js";

// `npm run fuzz` sets these, to run for longer and from a new seed. A failure prints the seed that repeats it.
const SECONDS = Number(process.env.FUZZ_SECONDS ?? 0);
const runs =
  SECONDS > 0
    ? { numRuns: Infinity, interruptAfterTimeLimit: (SECONDS * 1000) / 3 }
    : { seed: 6, numRuns: 1500 };

const PROTO = `syntax = "proto2";
  enum Mood { CALM = 0; GLAD = 1; }
  message Note {
    optional int32 n = 1; optional string text = 2; repeated Note notes = 3; map<string, Note> named = 4;
    repeated sint64 longs = 5 [packed = true]; oneof pick { Mood mood = 6; Needy needy = 7; }
    optional group Inner = 8 { optional double ratio = 1; }
  }
  message Needy { required bytes blob = 1; }
  message Packet { oneof payload { Note ask = 1; Note answer = 2; bytes raw = 3; } }`;

const ECHO = `for _, id in ipairs({ 1, 3 }) do
  DS.Network:RegisterMessage(id, {}, function(_, _, message, reply) reply(0, id, message) end)
end`;

const NOTE = Buffer.from(
  "082a1202c3a91a0208011a00220a0a016112053a030a01002a0301d00430014309000000000000f03f44",
  "hex",
);

function mutations(valid: Uint8Array): fc.Arbitrary<Uint8Array> {
  const edit = fc.tuple(fc.nat(valid.length), fc.nat(3), fc.uint8Array({ maxLength: 3 }));
  return fc
    .array(edit, { maxLength: 3 })
    .map((edits) =>
      Uint8Array.from(
        edits.reduce((bytes, [at, count, added]) => bytes.toSpliced(at, count, ...added), [...valid]),
      ),
    );
}

const bodies = fc.oneof(mutations(NOTE), fc.uint8Array());

function streams(...frames: Frame[]) {
  return fc.tuple(
    fc.oneof({ weight: 4, arbitrary: mutations(writeBatch(...frames)) }, fc.uint8Array()),
    fc.integer({ min: 1, max: 80 }),
  );
}

function pieces(bytes: Uint8Array, size: number): Uint8Array[] {
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
    bytes.subarray(index * size, (index + 1) * size),
  );
}

function recordingSocket(): Socket<Uint8Array> & { frames: Frame[] } {
  const read = messageReader();
  const frames: Frame[] = [];
  return {
    frames,
    send: (bytes) => void frames.push(...read(bytes)),
    unsent: () => 0,
    setPaused() {},
    close() {},
    abort() {},
  };
}

describe("any bytes", { timeout: 60_000 + SECONDS * 1000 }, () => {
  const { stage, server } = stageOf({ "proto/game.proto": PROTO, "server/main.lua": ECHO });

  /** What the server answers to a stream that arrives in these pieces. */
  function answersTo(parts: Uint8Array[]): Frame[] {
    const socket = recordingSocket();
    const listener = stage.rooms.accept(socket);
    for (const part of parts) listener.receive(part);
    stage.time.advance(0.001);
    const frames = socket.frames.map((frame): Frame => (frame[0] === "welcome" ? ["welcome"] : frame));
    listener.violated("done");
    expect(server.logs.splice(0).filter((text) => /traceback|has stopped/.test(text))).toEqual([]);
    return frames;
  }

  it("get the same answers from the server however they are split", () => {
    const frames: Frame[] = [
      HELLO,
      ["request", 1, 1, NOTE],
      ["ack", 0, 0],
      ["request", 3, 0, NOTE],
      ["request", 3, 2, NOTE],
      ["close", "", 0],
    ];
    fc.assert(
      fc.property(streams(...frames), ([bytes, size]) => {
        expect(answersTo(pieces(bytes, size))).toEqual(answersTo([bytes]));
      }),
      runs,
    );
  });

  it("as a message get one reply, and what was decoded can be sent again", () => {
    const echo = (body: Uint8Array) => answersTo([writeBatch(HELLO, ["request", 1, 1, body])]).slice(1);
    expect(echo(NOTE)[0][3]).toBe(0);
    fc.assert(
      fc.property(bodies, (body) => {
        const replies = echo(body);
        expect(
          replies.map(([type, , replyId, code]) => [type, replyId, code === 0 || code === -1004]),
        ).toEqual([["reply", 1, true]]);
        expect(echo(replies[0][4] as Uint8Array)[0][3]).toBe(0);
      }),
      runs,
    );
  });

  it("from a server leave no request of a client without its end", async () => {
    const schema = loadSchema(toBytes({ "proto/game.proto": PROTO }));
    const frames: Frame[] = [
      WELCOME,
      ["push", 2, NOTE],
      ["reply", 2, 1, 0, NOTE],
      ["unreliablePush", -1, NOTE],
      ["probe", NOTE],
      ["ack", 0, 1],
    ];
    await fc.assert(
      fc.asyncProperty(streams(...frames), async ([bytes, size]) => {
        const time = new VirtualTime();
        let listener!: DialListener<Uint8Array>;
        const client = new Client(
          schema,
          time.scheduler,
          (dialled) => ((listener = dialled), recordingSocket()),
          { log() {} },
        );
        const outcome = client.request("E_ASK", {}).then(
          () => "replied",
          (error) => error.name,
        );
        listener.opened();
        for (const part of pieces(bytes, size)) listener.receive(part);
        time.advance(2);
        void client.close();
        time.advance(1);
        expect(["replied", "RequestError"]).toContain(await outcome);
      }),
      runs,
    );
  });
});
