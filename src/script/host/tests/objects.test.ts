import { expect, it } from "vitest";
import { destroy, fn, hostClass, hostObject, list, optional } from "../../../api/host/index.js";
import { collect, roomOf, TRY } from "./room.js";

class Node {
  secret = "hidden";
  parent: Node | null = null;
  readonly children: Node[] = [];
  constructor(public name = "node") {}
  add(child: Node): this {
    this.children.push(child);
    child.parent = this;
    return this;
  }
}
class Light extends Node {
  power = 1;
}
class Unexposed extends Light {}

function classes() {
  return {
    Node: hostClass(Node)
      .new(["string?"], (name) => new Node(name))
      .static(
        "Count",
        fn([list(Node)], "integer", (nodes) => nodes.length),
      )
      .field("Name", "string", "name")
      .field("Parent", optional(Node), (node) => node.parent)
      .method("Add", [Node], Node, (node, child) => node.add(child))
      .method("Describe", [], "string", () => "a node")
      .method("Destroy", [], destroy),
    Light: hostClass(Light)
      .extends(Node)
      .new([], () => new Light("light"))
      .field("Power", "number", "power")
      .method("Describe", [], "string", (light) => `a light of ${light.power}`),
  };
}

it("has constructors, methods, fields, statics and inheritance", () => {
  const scene = new Node("scene");
  const { printed } = roomOf(
    {
      ...classes(),
      Scene: hostObject(scene)
        .extends(Node)
        .field("Size", "integer", ({ children }) => children.length),
    },
    `local light = Light:New()
    light.Name, light.Power = "sun", 2.5
    print(Scene:Add(light):Add(Node:New()).Size, light.Parent.Name, Scene.Parent, Node.Count({ light, Scene }))
    print(type(light), light:Describe(), Scene:Describe(), (tostring(light):gsub("0x%x+", "")))`,
  );
  expect(printed).toEqual(["2\tscene\tnil\t2", "userdata\ta light of 2.5\ta node\tLight: "]);
  expect(scene.children[0]).toMatchObject({ name: "sun", power: 2.5 });
});

it("gives the same userdata for the same object, as its own class whatever was declared", () => {
  const light = new Light();
  const { printed } = roomOf(
    { ...classes(), AsNode: fn([], Node, () => light), InTable: fn(["any"], "any", (value) => [value]) },
    `local seen = { [AsNode()] = "same" }
    print(seen[AsNode()], seen[InTable(AsNode())[1]], AsNode().Power)`,
  );
  expect(printed).toEqual(["same\tsame\t1.0"]);
});

it("lets nothing be reached that was not exposed", () => {
  const { printed } = roomOf(
    {
      ...classes(),
      Special: fn([], Node, () => new Unexposed()),
      Leak: fn([], "any", () => ({ inside: new URL("file:///secret") })),
      LeakFunction: fn([], "table", () => ({ exit: () => 1 })),
    },
    `${TRY}
    local node = Node:New()
    print(node.secret, node.name, node.constructor, node.__proto__, node.__index, node.Power, Node.prototype)
    print(getmetatable(node), getmetatable(Special()))
    try(function() node.secret = 1 end)
    try(function() node.Parent = node end)
    try(function() node.Name = 1 end)
    try(function() Light:New().Describe(node) end)
    try(function() node.Add() end)
    try(function() node:Add({}) end)
    try(function() Node.New("a") end)
    try(function() Leak() end)
    try(function() LeakFunction() end)`,
  );
  expect(printed).toEqual([
    "nil\tnil\tnil\tnil\tnil\tnil\tnil",
    "Node\tLight",
    "server/main.lua:5: Node has no field secret",
    "server/main.lua:6: Node.Parent is read-only",
    "server/main.lua:7: bad value for Node.Name: expected string, got number",
    "server/main.lua:8: bad object for Light:Describe: expected Light, got Node",
    "server/main.lua:9: bad object for Node:Add: expected Node, got nil; call it with a colon",
    "server/main.lua:10: bad argument #1 to Node:Add: expected Node, got table",
    "server/main.lua:11: call Node:New with a colon",
    "server/main.lua:12: bad result of Leak: an object of the class URL is not exposed",
    "server/main.lua:13: bad result of LeakFunction: a function cannot be passed to Lua",
  ]);
});

it("raises an error for a destroyed object before any host code runs, in every room", async () => {
  const [parent, shared] = [new Node(), new Node()];
  const expose = { ...classes(), Parent: fn([], Node, () => parent), Shared: fn([], Node, () => shared) };
  const main = `${TRY} local node = Shared()
    print(node:IsValid())
    Timer.After(1, function()
      print(node:IsValid(), Shared() == node)
      try(function() node:Add(Parent()) end)
      try(function() print(node.Name) end)
      try(function() Parent():Add(node) end)
      try(function() Node.Count({ node }) end)
    end)`;
  const rooms = [roomOf(expose, main), roomOf(expose, main)];
  destroy(shared);
  for (const { stage, printed } of rooms) {
    await stage.advance(2);
    expect(printed).toEqual([
      "true",
      "false\ttrue",
      "server/main.lua:5: bad object for Node:Add: this Node has been destroyed",
      "server/main.lua:6: Node.Name: this Node has been destroyed",
      "server/main.lua:7: bad argument #1 to Node:Add: this Node has been destroyed",
      "server/main.lua:8: bad argument #1 to Node.Count: [1]: this Node has been destroyed",
    ]);
  }
  expect([parent.children, shared.children]).toEqual([[], []]);
});

it("releases an object when Lua drops it, when it is destroyed, and when the room closes", async () => {
  const made = new Map<string, WeakRef<Node>>();
  const alive = async () => (
    await collect(),
    [...made].filter(([, node]) => node.deref()).map(([name]) => name)
  );
  function make(name: string): Node {
    const node = new Node(name);
    made.set(name, new WeakRef(node));
    return node;
  }
  const room = roomOf(
    { ...classes(), Make: fn(["string"], Node, make) },
    `function OnStart()
      Kept, Destroyed = Make("kept"), Make("destroyed")
      Destroyed:Destroy()
      Make("dropped")
      Wait(1)
      collectgarbage()
    end`,
  );
  await room.stage.advance(2);
  expect(await alive()).toEqual(["kept"]);
  await room.close();
  expect(await alive()).toEqual([]);
});

it("keeps an object that comes back between its weak entry's clearing and its finalizer", () => {
  const node = new Node("back");
  const { printed, logs } = roomOf(
    { ...classes(), Get: fn([], Node, () => node) },
    `${TRY} function OnStart()
      -- Finalizers run in reverse order, so the table's comes before that of the userdata in it.
      setmetatable({ Get() }, { __gc = function(holder) Old, Again = holder[1], Get() end })
      collectgarbage() collectgarbage()
      print(Again.Name, Again == Get(), Old:IsValid())
      try(function() Again:Add(Old) end)
    end`,
  );
  expect([printed, logs]).toEqual([
    ["back\ttrue\tfalse", expect.stringContaining("got a userdata that has been collected")],
    [],
  ]);
});

it("passes a Typed declaration of its class or of an ancestor", () => {
  const { printed } = roomOf(
    classes(),
    `${TRY} local takesNode, takesLight = Typed({ "Node" }, function(node) end), Typed({ "Light" }, function(light) end)
    try(function() takesNode(Light:New()) end) try(function() takesLight(Node:New()) end)`,
  );
  expect(printed).toEqual(["no error", expect.stringMatching(/Light.*Node/)]);
});
