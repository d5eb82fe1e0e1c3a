const MOST_SHOWN = 5;

const STYLE =
  "position:fixed;inset:auto 0 0;z-index:2147483647;max-height:40vh;overflow:auto;margin:0;" +
  "background:#4a1218;color:#ffe9e9;font:13px/1.4 ui-monospace,monospace;white-space:pre-wrap";

let panel: HTMLElement | undefined;

/** Shows a problem at the foot of the page, as text, until it is clicked away. */
export function showNotice(text: string): void {
  if (panel === undefined) {
    panel = document.createElement("div");
    panel.id = "tidewire-notices";
    panel.role = "alert";
    panel.title = "Click to dismiss";
    panel.style.cssText = STYLE;
    panel.addEventListener("click", () => getSelection()?.isCollapsed !== false && clearNotices());
    document.body.append(panel);
  }
  // Errors in `Update` come again on every frame.
  if (Array.from(panel.children).some((shown) => shown.textContent === text)) return;
  const notice = document.createElement("div");
  notice.style.padding = "8px 12px";
  notice.textContent = text;
  panel.append(notice);
  if (panel.children.length > MOST_SHOWN) panel.firstChild?.remove();
}

export function clearNotices(): void {
  panel?.replaceChildren();
}

let status: string | undefined;

/** Shows a notice about the connection, in place of the previous notice about it. */
export function showStatus(text: string | undefined): void {
  Array.from(panel?.children ?? [])
    .find((shown) => shown.textContent === status)
    ?.remove();
  status = text;
  if (text !== undefined) showNotice(text);
}
