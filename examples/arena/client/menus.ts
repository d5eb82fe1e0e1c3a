// The parts of the page that are HTML: the lobby with its shop, the score, the supplies and the results.

import type { Hat, Hero, Match, Profile, Rules } from "./shapes.js";
import { colourOf, drawHero } from "./sprites.js";

const FEED_MS = 4000;
const PORTRAIT_PIXELS = 160;

export const byId = (id: string): HTMLElement => document.getElementById(id)!;
let onWear: (hat: string) => void;

export function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function portrait(hat: string): HTMLCanvasElement {
  const size = PORTRAIT_PIXELS;
  const canvas = Object.assign(document.createElement("canvas"), { width: size, height: size });
  const pen = canvas.getContext("2d")!;
  pen.setTransform(size / 2, 0, 0, size / 2, size * 0.46, size * 0.54);
  drawHero(pen, colourOf(true), 1.1, hat);
  return canvas;
}

export function onMenu(play: () => void, leave: () => void, wear: (hat: string) => void): void {
  byId("play").addEventListener("click", () => play());
  byId("leave").addEventListener("click", () => leave());
  onWear = wear;
}

export function showLobby(profile: Profile, hats: Hat[]): void {
  document.body.dataset.screen = "lobby";
  for (const field of ["coins", "kills", "wins", "rating"] as const)
    byId(field).textContent = `${profile[field]}`;
  const offers = hats.map(({ name, price }) => {
    const [isOwned, isWorn] = [profile.hats.includes(name), profile.hat === name];
    const tag = isOwned ? element("b", "", isWorn ? "Worn" : "Wear") : element("b", "coin", `${price}`);
    const button = element("button", isWorn ? "worn" : "", portrait(name), name, tag);
    button.toggleAttribute("disabled", !isOwned && price > profile.coins);
    button.addEventListener("click", () => onWear(name));
    return button;
  });
  byId("shop").replaceChildren(...offers);
}

export function showMatch({ ours, theirs, goal, seconds, isOver, seats }: Match): void {
  document.body.dataset.screen = isOver ? "results" : "match";
  byId("ours").textContent = `${ours}`;
  byId("theirs").textContent = `${theirs}`;
  byId("time").textContent = `${Math.floor(seconds / 60)}:${`${seconds % 60}`.padStart(2, "0")}`;
  byId("goal").textContent = isOver ? "break" : `first to ${goal}`;
  byId("verdict").textContent = ours > theirs ? "Victory!" : ours < theirs ? "Defeat" : "A draw";
  const rows = seats
    .toSorted((a, b) => Number(b.isAlly) - Number(a.isAlly) || b.seat.kills - a.seat.kills)
    .map(({ seat, isAlly, isOwn }) => {
      const cells = [isOwn ? "You" : seat.name, seat.kills, seat.deaths, `+${seat.coins}`];
      return element("tr", isAlly ? "ally" : "enemy", ...cells.map((cell) => element("td", "", `${cell}`)));
    });
  byId("standings").replaceChildren(...rows);
}

/** The state is undefined while the player has no hero. */
export function showSupplies(state: Hero["state"] | undefined, rules: Rules): void {
  document.body.classList.toggle("down", state === undefined);
  if (state === undefined) return;
  const show = (id: string, share: number, text: string): void => {
    const dial = byId(id);
    dial.style.setProperty("--share", share.toFixed(2));
    if (dial.dataset.count !== text) dial.dataset.count = text;
  };
  show("ammo", state.ammo / rules.AMMO, `${state.ammo}`);
  show("rocket", state.rockets / rules.ROCKETS, `${state.rockets}`);
  show("dash", 1 - state.dash / rules.DASH_COOLDOWN, "»");
}

export function addToFeed(killer: string, victim: string, isOurs: boolean): void {
  const [killers, victims] = isOurs ? ["ally", "enemy"] : ["enemy", "ally"];
  const line = element("li", "", element("b", killers, killer), " got ", element("b", victims, victim));
  byId("feed").append(line);
  setTimeout(() => line.remove(), FEED_MS);
}
