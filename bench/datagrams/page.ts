// Runs in Chromium, as the global `bench`.

import { connect, fetchSchema } from "../../src/client/browser.js";
import type { ClientChannel } from "../../src/core/link/channel.js";
import { browserChannels } from "../../src/transport/webrtc-browser.js";
import { now, type Protocol } from "./stamp.js";

export interface Arrivals {
  /** Of each message, in milliseconds. */
  transits: number[];
  byChannel: number;
}

let arrivals: Arrivals = { transits: [], byChannel: 0 };
let reliable: ClientChannel<Uint8Array>;

function arrive(sentAt: number): void {
  arrivals.transits.push(now() - sentAt);
  // oxlint-disable-next-line typescript/no-deprecated -- nothing else tells which way a push came
  if (window.event?.target instanceof RTCDataChannel) arrivals.byChannel++;
}

export function takeArrivals(): Arrivals {
  const taken = arrivals;
  arrivals = { transits: [], byChannel: 0 };
  return taken;
}

export async function join(count: number): Promise<void> {
  const schema = await fetchSchema(location.origin);
  for (let joined = 0; joined < count; joined++) {
    const client = connect<Protocol>(location.origin, { schema });
    client.on("E_STAMP", (stamp) => arrive(stamp.sent_at));
    await client.joined;
  }
}

/** The sender alone decides whether a channel is reliable, so this end is tidewire's own. */
export function offerReliable(): Promise<string> {
  return new Promise((offered) => {
    reliable = browserChannels(location.origin)!({
      offered,
      receive: (message) => arrive(new DataView(message.buffer).getFloat64(0)),
    });
  });
}

export function acceptReliable(answer: string): void {
  reliable.accept(answer);
}
