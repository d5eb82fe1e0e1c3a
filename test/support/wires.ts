import type { Dial, SocketListener } from "../../src/core/link/socket.js";
import type { Stage } from "../../src/tools/testing/stage.js";

/** How one connection fails: after so many bytes in each direction, and which ends are told. */
export interface Fate {
  up: number;
  down: number;
  tells: "both" | "client" | "server" | "nobody";
  /** The stream arrives in pieces of this many bytes. */
  piece: number;
}

export const SOUND: Fate = { up: Infinity, down: Infinity, tells: "both", piece: Infinity };

const DELAY = 0.02;

/** Puts connections that can be cut between a stage's server and the clients that are added from now on. */
export function useWires(stage: Stage, fates: Fate[] = []) {
  const { scheduler } = stage.time;
  const wires = {
    /** While this is set, nothing new gets through, and nobody is told. */
    isDown: false,
    dialled: 0,
    address: "",
    /** Cuts the newest connection, and returns the function that closes its server's end later. */
    cut: (_tells: Fate["tells"]) => () => {},
  };
  const dial: Dial<Uint8Array> = (client) => {
    const fate = { ...(fates[wires.dialled++] ?? SOUND) };
    let isCut = wires.isDown;
    let server: SocketListener<Uint8Array> | undefined;
    const tell = (end: () => SocketListener<Uint8Array> | undefined) =>
      void scheduler.after(DELAY, () => end()?.closed("the connection was lost"));
    function cut(tells: Fate["tells"]) {
      isCut = true;
      if (tells === "both" || tells === "client") tell(() => client);
      if (tells === "both" || tells === "server") tell(() => server);
      return () => tell(() => server);
    }
    function socket(way: "up" | "down", peer: () => SocketListener<Uint8Array> | undefined) {
      const close = () => (isCut ? undefined : tell(peer));
      function send(bytes: Uint8Array) {
        if (isCut) return;
        const passing = bytes.slice(0, fate[way]);
        for (let at = 0; at < passing.length; at += fate.piece) {
          scheduler.after(DELAY, () => peer()!.receive(passing.subarray(at, at + fate.piece)));
        }
        if ((fate[way] -= bytes.length) <= 0) cut(fate.tells);
      }
      return { send, close, abort: close, unsent: () => 0, setPaused() {} };
    }
    wires.cut = cut;
    if (!isCut) {
      server = stage.rooms.accept(
        socket("down", () => client),
        wires.address,
      );
      scheduler.after(DELAY, () => client.opened());
    }
    return socket("up", () => server);
  };
  stage.dial = dial;
  return wires;
}
