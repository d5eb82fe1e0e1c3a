import type { Dial } from "../core/link/socket.js";
import { EventQueue } from "./event-queue.js";
import type { Platform } from "./platform.js";
import { probingDial } from "./probing-dial.js";
import { realtimeScheduler } from "./realtime.js";
import { followingRedirects } from "./redirect.js";
import { browserChannels } from "./webrtc-browser.js";
import { webSocketDial } from "./websocket.js";

/** While `isBusy` returns true, the events of sockets and data channels wait. */
export function createBrowserPlatform(isBusy = (): boolean => false): Platform {
  const events = new EventQueue(isBusy);
  /** By address, since a probing dial counts the failures of its own. */
  const dials = new Map<string, Dial<Uint8Array>>();

  function dialTo(url: string): Dial<Uint8Array> {
    if (!dials.has(url)) {
      const dial = webSocketDial(url, () => Object.assign(new WebSocket(url), { binaryType: "arraybuffer" }));
      dials.set(url, navigator.userAgent.includes("Firefox/") ? probingDial(url, dial) : dial);
    }
    return (listener) =>
      dials.get(url)!({
        opened: events.wrap(() => listener.opened()),
        receive: events.wrap((bytes) => listener.receive(bytes)),
        closed: events.wrap((reason) => listener.closed(reason)),
        violated: events.wrap((reason) => listener.violated(reason)),
      });
  }

  return {
    createScheduler: () =>
      realtimeScheduler(
        (task) => queueMicrotask(task),
        (task) => setTimeout(task),
      ),
    dial: (url) => followingRedirects(url, dialTo),
    channels: (url) =>
      browserChannels(url) &&
      ((listener, address = url) =>
        browserChannels(address)!({
          offered: events.wrap((offer) => listener.offered(offer)),
          receive: events.wrap((datagram) => listener.receive(datagram)),
        })),
  };
}
