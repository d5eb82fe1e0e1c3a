import { join } from "node:path";
import { expect, it } from "vitest";
import { recorder } from "../../../../test/support/stage.js";
import { openRecording } from "../recording.js";
import { Replay } from "../replay.js";
import { describeEnding } from "../report.js";

// Users keep recordings, so this file must never be made again. A new format gets a fixture of its own.
const FIXTURE = join(import.meta.dirname, "fixtures/format-1.recording");

it("opens a recording of the format 1 whole", async () => {
  const recording = await openRecording(FIXTURE);
  const { header, games, marks } = recording;
  const steps = [...recording.steps()];
  const answers = steps.flatMap(({ notes }) =>
    notes.flatMap((note) => (note[0] === "answer" ? note[1] : [])),
  );
  expect(header).toMatchObject({ lease: { name: "main", kind: "main" }, origin: 1_893_456_000_000 });
  expect([steps.length, answers.length, steps.at(-1)!.event]).toEqual([74, 32, { type: "end" }]);
  expect(answers).toContainEqual(expect.objectContaining({ name: "Dice:Roll", result: 4 }));
  expect(marks.map(({ kind, uid }) => `${kind} ${uid ?? ""}`.trim()).join(", ")).toBe(
    "join 3, error, reload, join 5, leave 3, leave 5",
  );
  expect(
    games.map(({ files }) => /"(hello|welcome)"/.exec(String(files.get("server/main.lua")))?.[1]),
  ).toEqual(["hello", "welcome"]);
  expect([String(games[1].files.get("assets/a.txt")), recording.missingAssets]).toEqual([
    "text",
    ["assets/a.png"],
  ]);
});

it("replays it, or names the version that made it", async () => {
  const output = recorder();
  const replay = new Replay(await openRecording(FIXTURE), { output });
  replay.runTo(Infinity);
  const printed = [
    "hello\t3\tann\t454\t2027-01-02 18:08:07",
    "4\t2.5\t6",
    "0\t11",
    "welcome\t5\tchloë\t953\t2027-01-02 18:08:07",
    "4\t2.5\t6",
    "0\t15",
    "news",
    "bye\t3\tthe test has ended",
    "bye\t5\tthe test has ended",
  ];
  // The library's calls to the store may change, so only what comes before those must stay the same.
  const length = replay.difference === undefined ? printed.length : 2;
  expect(output.printed.slice(0, length)).toEqual(printed.slice(0, length));
  expect(describeEnding(replay)).toMatch(
    /^The run equals the record|It was recorded by tidewire 0\.1\.0\+5234a69a/,
  );
});
