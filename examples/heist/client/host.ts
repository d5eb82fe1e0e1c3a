// The page's half of the client: it draws and reads input, and knows no rules. screen.lua calls it.

import { callback, defineHost, destroy, fn, hostClass, list, oneOf } from "tidewire/host";
import { Figure } from "./page/figure.js";
import * as hud from "./page/hud.js";
import { View } from "./page/view.js";

const POINT = { X: "number", Y: "number", Z: "number" } as const;
const SIZES = { sightRange: "number", sightAngle: "number", campRadius: "number" } as const;
const PLAYER = { name: "string", color: "string", score: "integer", isOwn: "boolean" } as const;
const KIND = oneOf("thief", "guard", "gem", "crown", "door", "switch", "camp");

let view: View;

export default defineHost({
  expose: {
    View: {
      Start: fn([SIZES], (sizes) => void (view = new View(sizes))),
      OnPoint: fn([callback([POINT])], (listener) =>
        view.onPoint(({ x, y, z }) => listener({ X: x, Y: y, Z: z })),
      ),
      Follow: fn([Figure], (figure) => view.follow(figure)),
      ShowOverlays: fn(["boolean", "boolean"], (navmesh, paths) => view.overlays.show(navmesh, paths)),
      DrawNavmesh: fn([list("number")], (triangles) => view.overlays.drawNavmesh(triangles)),
      DrawPaths: fn([list({ points: list(POINT) })], (paths) => view.overlays.drawPaths(paths)),
      Render: fn(["number"], (dt) => view.render(dt)),
    },

    Figure: hostClass(Figure)
      .new([KIND], (kind) => view.add(kind))
      .field("IsActive", "boolean", "isActive")
      .method("Place", [POINT, "number"], (figure, { X, Y, Z }, heading) => figure.place(X, Y, Z, heading))
      .method("Dress", ["string", "string", "integer"], (figure, name, color, loot) =>
        figure.dress(name, color, loot),
      )
      .method("Remove", [], (figure) => {
        view.remove(figure);
        destroy(figure);
      }),

    Hud: {
      OnKey: fn([callback(["string"])], (listener) => hud.onKey(listener)),
      OnChat: fn(["integer", callback(["string"])], (maxLength, listener) => hud.onChat(maxLength, listener)),
      RestoreDraft: fn(["string"], (text) => hud.restoreDraft(text)),
      SetPressed: fn(["string", "boolean"], (key, isPressed) => hud.setPressed(key, isPressed)),
      AddChat: fn(["string", "string?", "string?"], (text, name, color) => hud.addChat(text, name, color)),
      DrawScores: fn([list(PLAYER)], (players) => hud.drawScores(players)),
      DrawHint: fn(["string"], (text) => hud.setText("hint", text)),
      DrawTiming: fn(["string"], (text) => hud.setText("timing", text)),
      Flash: fn(["string"], (text) => hud.flash(text)),
    },
  },
});
