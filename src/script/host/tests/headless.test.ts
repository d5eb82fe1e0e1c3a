import { expect, it } from "vitest";
import { readDeclarations } from "../../../game/declarations/index.js";
import { CLIENT_HOST } from "../../../game/host-bundle.js";
import { fn, hostClass, hostObject, list, optional } from "../../../api/host/index.js";
import { ResolvedHost } from "../../../api/host/resolved-host.js";
import { type Files, tempFolder } from "../../../../test/support/games.js";
import { botOf, TRY } from "./room.js";

class Mesh {
  x = 5;
}

function never(): never {
  throw new Error("the host's code has run");
}

it("checks a bot's calls, and gives inert results of the declared types", () => {
  const { printed } = botOf(
    {
      Mesh: hostClass(Mesh).new([], never).field("X", "number", "x").method("Move", ["number"], Mesh, never),
      Scene: hostObject({}).method("Add", [Mesh], Mesh, never).method("Find", [], optional(Mesh), never),
      Stats: fn([], { count: "integer", name: "string", isOn: "boolean", items: list("string") }, never),
    },
    `${TRY} local mesh, stats = Scene:Add(Mesh:New()):Move(1), Stats()
    print(Client.Headless, mesh.X, Scene:Find(), stats.count, stats.name, stats.isOn, #stats.items)
    mesh.X = 2
    print(mesh.X, Mesh:New().X)
    try(function() Scene:Add(Scene) end)`,
  );
  expect(printed).toEqual([
    "true\t0.0\tnil\t0\t\tfalse\t0",
    "2.0\t0.0",
    "client/main.lua:5: bad argument #1 to Scene:Add: expected Mesh, got Scene",
  ]);
});

it("lets a bot loop on an async function, once a tick", async () => {
  const { printed, stage } = botOf(
    { NextKey: fn([], "string", async () => never()) },
    "function OnStart() while true do print(#NextKey()) end end",
  );
  await stage.advance(0.16);
  expect(printed).toEqual(["0", "0", "0"]);
});

async function callsOf(host: string, others: Files = {}): Promise<string[]> {
  const source = `import { defineHost, fn, hostClass, hostObject } from "tidewire/host";\n${host}`;
  const declared = await readDeclarations(tempFolder({ [CLIENT_HOST]: source, ...others }), CLIENT_HOST);
  return new ResolvedHost(declared).calls.map(({ name }) => name);
}

it("reads a host that needs a window and packages, and runs none of it", async () => {
  const calls = await callsOf(
    `import * as THREE from "three";
    import { Vector3 } from "three";
    import Stats from "stats.js";
    import { Hud } from "./hud.js";

    const canvas = document.querySelector("canvas");
    if (typeof canvas !== "object") throw new Error("no canvas");
    while (document.body.firstChild) document.body.firstChild.remove();
    await new Promise((resolve) => addEventListener("load", resolve));
    const saved = JSON.parse(localStorage.getItem("saved") ?? "{}");
    const { scene, camera } = await new THREE.Loader().loadAsync(new URL("a.glb", import.meta.url));
    process.exit(new Stats());

    class Player extends THREE.Mesh { static first = document.title; constructor() { super(); for (;;); } }
    function clear(element) { while (element.firstChild) element.firstChild.remove(); return element; }
    async function start() { throw new Error("no WebGL"); }
    const panel = clear(document.body), started = start();
    let late;
    late = new Player();

    export default defineHost({ expose: {
      Hud,
      Vector3: hostClass(Vector3).new([], () => new Vector3()),
      Mesh: hostClass(THREE.Mesh).field("Position", THREE.Vector3, (mesh) => mesh.position),
      Player: hostClass(Player).extends(THREE.Mesh),
      Scene: hostObject(scene).method("Add", [THREE.Mesh], (self, mesh) => void self.add(mesh)),
      Others: { A: hostObject(camera), B: hostObject(saved), C: hostObject(panel), D: hostObject(started) },
      More: { A: hostObject(late), B: hostObject(new Player()), C: hostObject(window) },
    } });`,
    {
      "client/hud.ts": `import { fn } from "tidewire/host";
        const setter = (id: string) => fn(["string"], (text) => void (document.getElementById(id)!.title = text));
        export const Hud: Record<string, any> = { SetTitle: setter("title") };
        for (const name of new Set(["Score", "Clock"])) Hud["Set" + name] = setter(name);`,
    },
  );
  expect(calls).toEqual([
    "Hud.SetTitle",
    "Hud.SetScore",
    "Hud.SetClock",
    "Vector3:New",
    "Mesh.Position",
    "Scene:Add",
  ]);
});

it.each([
  ["export const a = 1;", "client/host.ts needs `export default defineHost"],
  [
    'import { Hud } from "some-package"; export default defineHost({ expose: { Hud } });',
    "client/host.ts: Hud must be made by fn, hostClass or hostObject in the game's own files",
  ],
  [
    "const Hud = JSON.parse(location.hash); export default defineHost({ expose: { Hud } });",
    "without running the file:\n  Hud: SyntaxError",
  ],
])("says why it cannot read %s", async (host, problem) => {
  await expect(callsOf(host)).rejects.toThrow(problem);
});
