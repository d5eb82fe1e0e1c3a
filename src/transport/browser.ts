import type { Platform } from "./platform.js";
import { realtimeScheduler } from "./realtime.js";
import { browserChannels } from "./webrtc-browser.js";
import { webSocketDial } from "./websocket.js";

export const browserPlatform: Platform = {
  createScheduler: () =>
    realtimeScheduler(
      (task) => queueMicrotask(task),
      (task) => setTimeout(task),
    ),
  dial: (url) => webSocketDial(url, () => Object.assign(new WebSocket(url), { binaryType: "arraybuffer" })),
  channels: browserChannels,
};
