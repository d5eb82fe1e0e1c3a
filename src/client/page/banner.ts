const STYLE =
  "position:fixed;inset:16px 16px auto;z-index:2147483647;max-width:24em;margin:auto;padding:14px 18px;" +
  "border-radius:10px;background:#1b2a4a;color:#fff;font:16px/1.4 system-ui,sans-serif;text-align:center;" +
  "pointer-events:none";

const banner = Object.assign(document.createElement("div"), { id: "tidewire-update", style: STYLE });
const message = banner.appendChild(document.createElement("div"));
const bar = Object.assign(document.createElement("progress"), {
  id: "tidewire-progress",
  ariaLabel: "Updating the game",
  style: "display:block;width:100%;margin-top:8px",
});

/** Tells the player why the game has not started, or how far an update is. Without a text it removes the banner. */
export function showBanner(text: string | undefined, progress?: number): void {
  if (text === undefined || progress === undefined) bar.remove();
  if (text === undefined) return banner.remove();
  // A screen reader would otherwise read out each step of a download.
  message.role = progress === undefined ? "alert" : null;
  message.textContent = text;
  if (!banner.isConnected) document.body.append(banner);
  if (progress === undefined) return;
  bar.value = progress;
  if (!bar.isConnected) banner.append(bar);
}
