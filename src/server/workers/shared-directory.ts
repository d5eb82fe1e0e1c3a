// Without Redis, the primary has the directory's store and carries the bus's packets. This file has both ends of that.

import type { BusTransport, TransportListener } from "../cluster/bus-transport.js";
import { MemoryStore } from "../cluster/memory-store.js";
import type { Cluster } from "../cluster/options.js";
import type { Caller, DirectoryStore, UserClaim } from "../cluster/store.js";
import type { ToPrimary, ToWorker } from "./calls.js";

/** Past this, a worker that is not reading gets no more packets. Its subscribers later learn that they have missed some. */
const MOST_UNSENT_BYTES = 64 * 1024 * 1024;

interface Member {
  readonly ipc: ToWorker;
  readonly channels: Set<string>;
  caller?: Caller;
}

/** The primary's end. A worker's lease never runs out, because the primary sees for itself when a worker has ended. */
export class SharedDirectory {
  private readonly store = new MemoryStore(() => performance.timeOrigin + performance.now());
  private readonly members = new Map<string, Member>();

  /** Returns the function to call when the worker has ended. */
  add(id: string, ipc: ToWorker): () => void {
    const member: Member = { ipc, channels: new Set() };
    this.members.set(id, member);
    ipc.serve({
      directory: ([name, caller, request]) => {
        let answer: unknown;
        member.caller = caller;
        this.store.execute(name, caller, request as never, (given) => (answer = given));
        if (name === "claimUser" && (answer as UserClaim | undefined)?.status === "evicting")
          this.announceEvictions();
        return answer;
      },
      subscribe: (channel) => void member.channels.add(channel),
      unsubscribe: (channel) => void member.channels.delete(channel),
      publish: ([channel, packet]) => this.publish(member, channel, packet),
    });
    return () => {
      this.members.delete(id);
      if (member.caller !== undefined) this.store.execute("releaseLease", member.caller, {}, () => undefined);
    };
  }

  private announceEvictions(): void {
    for (const [id, { ipc }] of this.members)
      if (this.store.hasEvictions(id)) ipc.tell("heartbeat", undefined);
  }

  private publish(sender: Member, channel: string, packet: Uint8Array): number {
    let receivers = 0;
    for (const member of this.members.values()) {
      const { ipc, channels } = member;
      if (!channels.has(channel)) continue;
      receivers++;
      if (member === sender) continue;
      if (ipc.unsentBytes < MOST_UNSENT_BYTES) ipc.tell("packet", [channel, packet], packet.length);
      else {
        channels.clear();
        ipc.tell("resetBus", undefined);
      }
    }
    return receivers;
  }
}

class IpcTransport implements BusTransport {
  constructor(private readonly ipc: ToPrimary) {}

  start(listener: TransportListener): void {
    this.ipc.serve({
      packet: ([channel, packet]) => listener.onPacket(channel, packet),
      resetBus() {
        listener.onDown();
        listener.onUp();
      },
    });
    listener.onUp();
  }

  subscribe(channel: string): void {
    this.ipc.tell("subscribe", channel);
  }

  unsubscribe(channel: string): void {
    this.ipc.tell("unsubscribe", channel);
  }

  publish(channel: string, packet: Uint8Array, done: (receivers: number | undefined) => void): void {
    this.ipc.call("publish", [channel, packet], done);
  }

  close(): void {}
}

/** A worker's end. */
export function joinSharedDirectory(ipc: ToPrimary): Cluster & { store: { close(): void } } {
  const store: DirectoryStore & { close(): void } = {
    leaseSeconds: Infinity,
    execute: (name, caller, request, done) =>
      ipc.call("directory", [name, caller, request], done as (answer: unknown) => void),
    close() {},
  };
  return { store, transport: new IpcTransport(ipc), address: { url: "" } };
}
