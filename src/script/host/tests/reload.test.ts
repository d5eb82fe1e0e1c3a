import { expect, it } from "vitest";
import { callback, fn, hostClass, hostObject, optional } from "../../../api/host/index.js";
import { roomOf } from "./room.js";

class Point {
  constructor(public x: number) {}
}

function game(main: string) {
  let listeners: [string, () => void][] = [];
  const acts: string[] = [];
  const button: { label: string; onClick?: () => void } = { label: "" };
  const on = (name: string, listener: () => void): void => {
    acts.push(`on ${name}`);
    listeners.push([name, listener]);
  };
  const room = roomOf(
    {
      On: fn(["string", callback([])], on),
      Off: fn([callback([])], (gone) => void (listeners = listeners.filter(([, kept]) => kept !== gone))),
      Listen: fn([{ name: "string", run: callback([]) }], ({ name, run }) => on(name, run)),
      Spawn: fn([], "integer", () => acts.push("spawn")),
      Double: fn(["integer"], "integer", (number) => number * 2, { pure: true }),
      Point: hostClass(Point)
        .new(["integer"], (x) => new Point(x), { pure: true })
        .field("X", "integer", "x"),
      Button: hostObject(button)
        .field("Label", "string", "label")
        .field("OnClick", optional(callback([])), "onClick"),
    },
    main,
  );
  /** What the listeners of these events print. */
  function emit(...names: string[]): string[] {
    room.printed.length = 0;
    for (const wanted of names) for (const [name, listener] of listeners) if (name === wanted) listener();
    return room.printed;
  }
  return { ...room, acts, button, emit };
}

it("replaces a top level's callback in place, however often", async () => {
  const version = (text: string) => `local count = 0
    On("a", function() count = count + 1 print("${text}", count) end)`;
  const { reload, emit, acts, logs } = game(version("first"));
  expect(emit("a")).toEqual(["first\t1"]);
  await reload(version("second"));
  expect(emit("a")).toEqual(["second\t2"]);
  await reload(version("third"));
  expect([emit("a"), acts, logs]).toEqual([["third\t3"], ["on a"], []]);
});

it("silences a removed callback, moves a changed one and starts an added one", async () => {
  const { reload, emit, acts } = game(`On("a", function() print("a") end)
    On("b", function() print("b") end)
    On("kept", function() print("kept") end)`);
  await reload(`On("c", function() print("b") end)
    On("kept", function() print("kept") end)`);
  expect(emit("a", "b", "c", "kept")).toEqual(["b", "kept"]);
  await reload(`On("kept", function() print("kept") end) On("d", function() print("d") end) On("e", print)`);
  expect(emit("a", "b", "c", "d", "kept")).toEqual(["d", "kept"]);
  expect(acts.slice(3)).toEqual(["on c", "on d", "on e"]);
});

it("silences only the removed use of a function that two calls gave", async () => {
  const hear = 'local function hear() print("heard") end';
  const { reload, emit } = game(`${hear} On("a", hear) On("b", hear)`);
  await reload(`${hear} On("a", hear)`);
  expect([emit("a").length, emit("b").length]).toEqual([1, 0]);
});

it("follows a callback inside a table, and one that is set as a field", async () => {
  const version = (
    name: string,
    text: string,
  ) => `Listen({ name = "${name}", run = function() print("${text}") end })
    Button.OnClick = function() print("click ${text}") end`;
  const { reload, emit, button, printed, acts } = game(version("a", "one"));
  await reload(version("a", "two"));
  expect([emit("a"), acts]).toEqual([["two"], ["on a"]]);
  await reload(version("b", "three"));
  expect(emit("a", "b")).toEqual(["three"]);
  button.onClick!();
  expect(printed).toEqual(["three", "click three"]);
});

it("updates a named function that was given later, and can still remove it", async () => {
  const version = (text: string) => `function Hear() print("${text}") Off(Hear) end
    function OnStart() On("a", Hear) end`;
  const { reload, emit } = game(version("old"));
  await reload(version("new"));
  expect(emit("a", "a")).toEqual(["new"]);
});

it.each([
  ["Spawn()", "server/main.lua:2: Spawn acts outside Lua"],
  ['Button.Label = "a"', "server/main.lua:2: Button.Label acts outside Lua"],
  ["On(1, print)", "server/main.lua:2: bad argument #1 to On"],
])("refuses an edit with %s before it acts", async (line, problem) => {
  const { reload, acts, button } = game("");
  expect(await reload(`On("a", print)\n${line}`)).toContain(problem);
  expect([acts, button.label]).toEqual([[], ""]);
});

it("does not repeat what an unedited file did, and gives it the same results", async () => {
  let spawns = 0;
  const version = (text: string) =>
    `local id = require("spawner") function Update() print("${text}", id) end`;
  const { reload, stage, printed } = roomOf({ Spawn: fn([], "integer", () => ++spawns) }, version("old"), {
    "server/spawner.lua": "return (Spawn())",
  });
  await reload(version("new"));
  await stage.advance(0.1);
  expect([printed.at(-1), spawns]).toEqual(["new\t1", 1]);
});

it("allows pure calls and reading fields, and treats the objects that they make as constants", async () => {
  const version = (
    x: number,
  ) => `local moved, edited, label = Point:New(1), Point:New(Double(${x})), Button.Label
    On("a", function() moved.X = moved.X + 1 print(moved.X, edited.X) end)`;
  const { reload, emit, logs } = game(version(1));
  expect(emit("a")).toEqual(["2\t2"]);
  await reload(version(5));
  expect(emit("a")).toEqual(["3\t10"]);
  await reload(version(6));
  expect([emit("a"), logs]).toEqual([["4\t12"], []]);
});
