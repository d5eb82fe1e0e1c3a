// The parts of the page that are HTML.

const KEPT_CHAT_LINES = 6;
/** style.css fades a line out during its last second. */
const CHAT_LINE_MS = 10_000;

export const byId = (id: string): HTMLElement => document.getElementById(id)!;

/** `textContent` keeps what players wrote from being read as HTML. */
export function element(tag: string, className = "", text = "", color = ""): HTMLElement {
  const made = Object.assign(document.createElement(tag), { className, textContent: text });
  made.style.setProperty("--color", color);
  return made;
}

export function setText(id: string, text: string): void {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function flash(text: string): void {
  byId("flash").replaceChildren(element("span", "", text));
}

export function drawScores(players: { name: string; color: string; score: number; isOwn: boolean }[]): void {
  const rows = players.map(({ name, color, score, isOwn }) => {
    const row = element("li", isOwn ? "you" : "", "", color);
    row.append(element("span", "name", name), element("span", "score", String(score)));
    return row;
  });
  byId("scores").replaceChildren(...rows);
}

export function addChat(text: string, name?: string, color?: string): void {
  const line = element("li", name === undefined ? "news" : "", text, color);
  if (name !== undefined) line.prepend(element("b", "name", name), " ");
  setTimeout(() => line.remove(), CHAT_LINE_MS);
  byId("chat").append(line);
  if (byId("chat").children.length > KEPT_CHAT_LINES) byId("chat").firstElementChild?.remove();
}

const input = document.querySelector("input")!;

/** Enter goes into the box, and Escape or a click on the level leaves it. */
export function onChat(maxLength: number, listener: (text: string) => void): void {
  input.maxLength = maxLength;
  byId("chat-form").addEventListener("submit", (event) => {
    event.preventDefault();
    const text = input.value;
    input.value = "";
    if (text !== "") listener(text);
  });
  addEventListener("keydown", ({ key, target }) => {
    if (key === "Escape") input.blur();
    else if (key === "Enter" && target === document.body) input.focus();
  });
}

/** Puts a refused line back, ahead of what the player has typed since. */
export function restoreDraft(text: string): void {
  input.value = input.value === "" ? text : `${text} ${input.value}`;
}

/** A phone has no keys, so each has a button too. */
export function onKey(listener: (key: string) => void): void {
  addEventListener("keydown", (event) => {
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
    if (isPlain && !(event.target instanceof HTMLInputElement)) listener(event.key.toLowerCase());
  });
  for (const button of byId("keys").querySelectorAll("button")) {
    button.addEventListener("click", () => listener(button.value));
  }
}

export function setPressed(key: string, isPressed: boolean): void {
  byId("keys").querySelector(`[value="${key}"]`)!.ariaPressed = String(isPressed);
}
