import type { ByteTools } from "../codec/adapter.js";
import type { AnswerOffer } from "../link/channel.js";
import { memoryDial } from "../link/memory.js";
import type { Dial, Socket, SocketListener } from "../link/socket.js";
import type { Scheduler } from "../time/scheduler.js";
import { type Conditions, Path } from "./path.js";
import { type Direction, type NetworkProfile, type ProfileName, profileNamed } from "./profiles.js";
import { Random } from "./random.js";
import { Stream } from "./stream.js";

export type Accept<Bytes> = (this: void, socket: Socket<Bytes>, address?: string) => SocketListener<Bytes>;

/** A router drops a datagram that would wait longer than this for bandwidth. */
const LONGEST_QUEUE_MS = 250;

/** Simulates delay, jitter, loss and outages, in virtual or real time. A seed repeats a run. */
export class SimulatedNetwork<Bytes> implements Conditions {
  /** A test may replace it at any time. */
  profile: NetworkProfile;
  readonly startedAt: number;
  private readonly random: Random;
  private cutUntil = -Infinity;

  constructor(
    readonly scheduler: Scheduler,
    private readonly tools: ByteTools<Bytes>,
    profile: ProfileName | NetworkProfile,
    seed = 1,
  ) {
    this.profile = typeof profile === "string" ? profileNamed(profile)! : profile;
    this.startedAt = scheduler.now();
    this.random = new Random(seed);
  }

  /** Nothing passes for this long, and nobody is told. Streams then go on; datagrams are lost. */
  cut(seconds: number): void {
    this.cutUntil = Math.max(this.cutUntil, this.scheduler.now() + seconds * 1000);
  }

  nextUpTime(time: number): number {
    const { cuts } = this.profile;
    const from = Math.max(time, this.cutUntil);
    if (cuts === undefined) return from;
    const period = cuts.every * 1000;
    const periodEnd = this.startedAt + (Math.floor((from - this.startedAt) / period) + 1) * period;
    return from >= periodEnd - cuts.lasting * 1000 ? periodEnd : from;
  }

  /** Puts the network, both ways, in front of a client. */
  wrapDial(dial: Dial<Bytes>): Dial<Bytes> {
    return (listener, address) => {
      const down = this.stream("down");
      const far = this.delayedListener(down, listener);
      const socket = dial(
        {
          opened: () => down.transmit(0, () => listener.opened()),
          receive: (bytes) => far.receive(bytes),
          closed: (reason) => far.closed(reason),
          violated: (reason) => far.violated(reason),
        },
        address,
      );
      return this.delayedSocket(this.stream("up"), socket);
    };
  }

  /** Puts the network, both ways, in front of a server's end of one connection. */
  wrapAccepted(socket: Socket<Bytes>, accept: Accept<Bytes>): SocketListener<Bytes> {
    return this.delayedListener(this.stream("up"), accept(this.delayedSocket(this.stream("down"), socket)));
  }

  /** Puts the network, both ways, in front of a server's data channels. */
  wrapChannels(answerOffer: AnswerOffer<Bytes>): AnswerOffer<Bytes> {
    return (offer, listener) => {
      const receive = this.datagrams("up", (datagram) => listener.receive(datagram));
      const channel = answerOffer(offer, { ...listener, receive });
      return {
        send: this.datagrams("down", (datagram) => channel.send(datagram)),
        close: () => channel.close(),
      };
    };
  }

  /**
   * Like the plain `memoryDial`, through this network. Each end has its own queue, so `unsent` shows the
   * bandwidth on both.
   */
  memoryDial(delay: number, accept: Accept<Bytes>): Dial<Bytes> {
    const dial = memoryDial<Bytes>(this.scheduler, delay, (socket, address) =>
      accept(this.delayedSocket(this.stream("down"), socket), address),
    );
    return (listener, address) => this.delayedSocket(this.stream("up"), dial(listener, address));
  }

  /** Returns the function that sends a datagram, which may be lost or passed by later ones. */
  datagrams(
    direction: Direction,
    receive: (this: void, bytes: Bytes) => void,
  ): (this: void, bytes: Bytes) => void {
    const { scheduler } = this;
    const path = new Path(this, direction, this.random.fork());
    return (bytes) => {
      if (this.isCut() || path.busyUntil > scheduler.now() + LONGEST_QUEUE_MS) return;
      const departure = path.depart(this.tools.size(bytes));
      if (path.isLost()) return;
      scheduler.at(path.arrival(departure), () => {
        if (!this.isCut()) receive(bytes);
      });
    };
  }

  private isCut(): boolean {
    const now = this.scheduler.now();
    return this.nextUpTime(now) > now;
  }

  private stream(direction: Direction): Stream {
    return new Stream(new Path(this, direction, this.random.fork()));
  }

  private delayedSocket(stream: Stream, socket: Socket<Bytes>): Socket<Bytes> {
    return {
      send: (bytes) => stream.transmit(this.tools.size(bytes), () => socket.send(bytes)),
      unsent: () => stream.unsent + socket.unsent(),
      setPaused: (isPaused) => socket.setPaused(isPaused),
      close: () => stream.transmit(0, () => socket.close()),
      abort() {
        stream.clear();
        stream.transmit(0, () => socket.abort());
      },
    };
  }

  private delayedListener(stream: Stream, listener: SocketListener<Bytes>): SocketListener<Bytes> {
    return {
      receive: (bytes) => stream.transmit(this.tools.size(bytes), () => listener.receive(bytes)),
      closed: (reason) => stream.transmit(0, () => listener.closed(reason)),
      violated: (reason) => stream.transmit(0, () => listener.violated(reason)),
    };
  }
}
