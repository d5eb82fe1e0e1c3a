// The page's half of the client: it draws and reads input, and knows no rules. Lua calls it as `View`.

import { callback, defineHost, fn, list } from "tidewire/host";

const PLAYER = { uid: "integer", name: "string", color: "string", score: "integer" } as const;
const KEPT_CHAT_LINES = 100;

const byId = (id: string): HTMLElement => document.getElementById(id)!;
const chatInput = document.querySelector("input")!;
let cells: HTMLElement[] = [];

/** `textContent` keeps what players wrote from being read as HTML. */
function element(tag: string, className = "", text = ""): HTMLElement {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function setColor(target: HTMLElement, color = ""): void {
  target.style.setProperty("--color", color);
}

const View = {
  Create: fn(["integer", "integer", "integer", "string"], (size, maxEnergy, maxChatLength, help) => {
    cells = Array.from({ length: size * size }, () => element("button"));
    byId("board").replaceChildren(...cells);
    byId("board").style.setProperty("--size", String(size));
    byId("energy").replaceChildren(...Array.from({ length: maxEnergy }, () => element("span")));
    byId("energy").ariaValueMax = String(maxEnergy);
    byId("help").textContent = help;
    chatInput.maxLength = maxChatLength;
  }),

  OnCell: fn([callback(["integer"])], (onCell) => {
    cells.forEach((cell, index) => cell.addEventListener("click", () => onCell(index + 1)));
  }),

  OnChat: fn([callback(["string"])], (onChat) => {
    byId("chat-form").addEventListener("submit", (event) => {
      event.preventDefault();
      onChat(chatInput.value);
      chatInput.value = "";
    });
  }),

  DrawCell: fn(["integer", "boolean", "string?", "string?"], (number, isGold, owner, color) => {
    const cell = cells[number - 1];
    cell.classList.toggle("gold", isGold);
    cell.classList.toggle("owned", owner !== undefined);
    cell.ariaLabel = `${isGold ? "Gold cell" : "Cell"} ${number}: ${owner ?? "free"}`;
    setColor(cell, color);
  }),

  DrawScores: fn([list(PLAYER), "integer", "integer"], (players, ownUid, bestScore) => {
    const rows = players.map(({ uid, name, color, score }) => {
      const row = element("li", uid === ownUid ? "you" : "");
      row.append(element("span", "name", name), element("span", "score", String(score)));
      setColor(row, color);
      if (uid === ownUid) setColor(byId("play"), color);
      return row;
    });
    byId("scores").replaceChildren(...rows);
    byId("best").textContent = bestScore > 0 ? `Record ${bestScore}` : "";
  }),

  DrawEnergy: fn(["integer"], (energy) => {
    byId("energy").ariaValueNow = String(energy);
    byId("energy")
      .querySelectorAll("span")
      .forEach((pip, index) => pip.classList.toggle("full", index < energy));
  }),

  DrawClock: fn(["string", "integer"], (label, seconds) => {
    byId("clock-label").textContent = label;
    byId("clock").textContent = `${seconds}s`;
  }),

  DrawResult: fn(["string"], (text) => {
    byId("result").textContent = text;
  }),

  AddChat: fn(["string", "string?", "string?"], (text, name, color) => {
    const chat = byId("chat");
    const line = element("li", name === undefined ? "news" : "", text);
    if (name !== undefined) line.prepend(element("b", "name", name), " ");
    setColor(line, color);
    chat.append(line);
    if (chat.children.length > KEPT_CHAT_LINES) chat.firstElementChild?.remove();
    chat.scrollTop = chat.scrollHeight;
  }),

  Flash: fn(["string"], (text) => byId("flash").replaceChildren(element("span", "", text))),
};

export default defineHost({ expose: { View } });
