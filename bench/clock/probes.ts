import { ProbeFormat } from "../../src/core/clock/probe-format.js";
import { byteTools } from "../../src/core/js/bytes.js";
import { FrameType } from "../../src/core/link/frames.js";
import type { Dial } from "../../src/core/link/socket.js";

/** One answered probe. The first and last are by the client's clock. */
export interface Probe {
  sentAt: number;
  serverTime: number;
  receivedAt: number;
}

/** Writes down the probes that pass. A link sends each by itself, as a length, a type and the body. */
export function tapProbes(dial: Dial<Uint8Array>, now: () => number, probes: Probe[]): Dial<Uint8Array> {
  const format = new ProbeFormat(byteTools);
  const sentAt: number[] = [];
  const isProbe = (bytes: Uint8Array): boolean =>
    bytes[0] === bytes.length - 1 && bytes[1] === FrameType.Probe;
  return (listener) => {
    const socket = dial({
      ...listener,
      receive(bytes) {
        if (isProbe(bytes) && format.readAnswer(bytes.subarray(2)))
          probes.push({ sentAt: sentAt[format.number], serverTime: format.serverTime, receivedAt: now() });
        listener.receive(bytes);
      },
    });
    const send = socket.send.bind(socket);
    socket.send = (bytes) => {
      if (isProbe(bytes)) sentAt[bytes[2]] = now();
      send(bytes);
    };
    return socket;
  };
}
