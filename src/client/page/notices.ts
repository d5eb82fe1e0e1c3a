// The panel at the foot of the page: the state of the connection, and errors.

const MOST_SHOWN = 5;

/** Only a page from `tidewire dev` shows an error's own text. Every page writes it to the console. */
export const isDev = document.querySelector('meta[name="tidewire-dev"]') !== null;

const STYLE =
  "position:fixed;inset:auto 0 0;z-index:2147483647;max-height:40vh;overflow:auto;margin:0;white-space:pre-wrap;" +
  (isDev
    ? "background:#4a1218;color:#ffe9e9;font:13px/1.4 ui-monospace,monospace"
    : "background:#1b2a4a;color:#fff;font:15px/1.4 system-ui,sans-serif;text-align:center");

/** What players read after an error, by the id of the element that a game's page can have in its place. */
const ERROR_TEXTS = {
  "tidewire-error": "Something went wrong. If the game misbehaves, reload the page.",
  "tidewire-stopped": "The game has stopped because of an error. Reload the page to try again.",
};

type ErrorKind = keyof typeof ERROR_TEXTS;

let panel: HTMLElement | undefined;
let status: string | undefined;
/** An error in `Update` comes again on every frame, and must not bring back a notice that the player has dismissed. */
const reported = new Set<ErrorKind>();

/** Shows a text until it is clicked away. */
export function showNotice(text: string): void {
  if (panel === undefined) {
    panel = document.createElement("div");
    panel.id = "tidewire-notices";
    panel.role = "alert";
    panel.title = "Click to dismiss";
    panel.style.cssText = STYLE;
    panel.addEventListener("click", () => getSelection()?.isCollapsed !== false && panel!.replaceChildren());
    document.body.append(panel);
  }
  if (findNotice(text) !== undefined) return;
  const notice = document.createElement("div");
  notice.style.padding = "8px 12px";
  notice.textContent = text;
  panel.append(notice);
  if (panel.children.length > MOST_SHOWN) panel.firstChild?.remove();
}

function findNotice(text: string | undefined): Element | undefined {
  return Array.from(panel?.children ?? []).find((notice) => notice.textContent === text);
}

/** Shows a notice about the connection, in place of the previous notice about it. */
export function showStatus(text: string | undefined): void {
  findNotice(status)?.remove();
  status = text;
  if (text !== undefined) showNotice(text);
}

/** `report` is for the game's developer: it may have a traceback. */
export function showError(report: string, isFatal: boolean): void {
  const kind = isFatal ? "tidewire-stopped" : "tidewire-error";
  if (isDev) showNotice(report);
  if (reported.has(kind)) return;
  reported.add(kind);
  if (isFatal) hideError("tidewire-error");
  const own = document.getElementById(kind);
  if (own !== null) own.hidden = false;
  else if (!isDev) showNotice(ERROR_TEXTS[kind]);
}

function hideError(kind: ErrorKind): void {
  document.getElementById(kind)?.setAttribute("hidden", "");
  findNotice(ERROR_TEXTS[kind])?.remove();
}

/** For when an edit has replaced the code that the notices were about. */
export function clearNotices(): void {
  panel?.replaceChildren();
  hideError("tidewire-error");
  reported.clear();
}
