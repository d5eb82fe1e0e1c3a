// The page's half of the client: it draws and reads input, and knows no rules. Lua calls it as `View`.

import { callback, defineHost, fn, list } from "tidewire/host";
import { readInput } from "./controls.js";
import { addBlast, addWound, burst } from "./effects.js";
import { LobbyView } from "./lobby.js";
import { addToFeed, onMenu, showLobby, showMatch } from "./menus.js";
import { addShot, draw, setUp } from "./scene.js";
import { HAT, HERO, MAP, MATCH, PROFILE, RULES, THING } from "./shapes.js";
import { playSound } from "./sounds.js";
import { colourOf } from "./sprites.js";

const INPUT = {
  x: "number",
  z: "number",
  aim: "number",
  fire: "boolean",
  rocket: "boolean",
  dash: "boolean",
} as const;

const View = {
  SetUp: fn([MAP, RULES], (map, rules) => setUp(map, rules)),
  Input: fn([], INPUT, () => readInput()),
  Draw: fn([list(HERO), list(THING), "number"], (heroes, things, seconds) => draw(heroes, things, seconds)),
  Shot: fn(["integer", "number"], (seat, range) => addShot(seat, range)),
  Wound: fn(["integer", "integer", "number", "number"], (seat, damage, x, z) => addWound(seat, damage, x, z)),
  Blast: fn(["number", "number", "number"], (x, z, radius) => addBlast(x, z, radius)),
  Kill: fn(["string", "string", "boolean", "number", "number"], (killer, victim, isOurs, x, z) => {
    addToFeed(killer, victim, isOurs);
    burst(x, z, colourOf(!isOurs), 28, 9);
    playSound(isOurs ? "score" : "loss");
  }),
  ShowLobby: fn([PROFILE, list(HAT)], (profile, hats) => showLobby(profile, hats)),
  ShowMatch: fn([MATCH], (match) => showMatch(match)),
  OnMenu: fn([callback([]), callback([]), callback(["string"])], (play, leave, wear) =>
    onMenu(play, leave, wear),
  ),
};

export default defineHost({ expose: { View, LobbyView } });
