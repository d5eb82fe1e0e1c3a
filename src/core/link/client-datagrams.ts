import { type ClientChannel, type OpenChannel, Signal, splitWord } from "./channel.js";
import type { LinkContext } from "./context.js";
import { DatagramBatch } from "./datagram-batch.js";
import type { FrameReader } from "./frame-reader.js";
import { FrameType } from "./frames.js";

/** The server sends something in each beat. After this many without, pushes go back to the stream. */
const DOWN_BEATS = 3;
/** After this many the channel is replaced. Each one that is never heard doubles the wait. */
const FIRST_RETRY_BEATS = 8;
const LONGEST_RETRY_BEATS = 32;

/**
 * What the datagrams need of the link that has them now.
 * @noSelf
 */
export interface ClientDatagramsOwner<Bytes> {
  openChannel: OpenChannel<Bytes>;
  signal: (text: string) => void;
  readPush: (reader: FrameReader<Bytes>) => void;
}

/** A client's end of a connection's datagrams: asks for a channel, and tells the server whether it works. */
export class ClientDatagrams<Bytes> {
  /** Whether the channel works, so that unreliable frames take it. */
  isHeard = false;
  private channel: ClientChannel<Bytes> | undefined = undefined;
  private readonly batch: DatagramBatch<Bytes>;
  private offers = 0;
  private silentBeats = 0;
  private retryBeats = FIRST_RETRY_BEATS;

  constructor(
    private readonly context: LinkContext<Bytes>,
    private owner: ClientDatagramsOwner<Bytes>,
  ) {
    this.batch = new DatagramBatch(context, (datagram) => this.channel!.send(datagram));
  }

  /** Returns false if the frame must take the stream. */
  take(frame: Bytes): boolean {
    return this.isHeard && this.batch.add(frame);
  }

  /** For each connection, since a new one may be on another network. */
  start(): void {
    this.retryBeats = FIRST_RETRY_BEATS;
    this.open();
  }

  /** The client changes rooms, and the channel goes on for the next session's link. */
  passTo(owner: ClientDatagramsOwner<Bytes>): void {
    this.batch.noteChange();
    this.owner = owner;
  }

  readSignal(text: string): void {
    const [word, rest] = splitWord(text);
    const [serial, answer] = splitWord(rest);
    if (word === Signal.None) this.stop();
    else if (word === Signal.Again) this.start();
    else if (word === Signal.Answer && serial === `${this.offers}`) this.channel?.accept(answer);
  }

  beat(): void {
    if (this.channel === undefined) return;
    this.silentBeats++;
    if (this.isHeard && this.silentBeats > DOWN_BEATS) {
      this.isHeard = false;
      this.owner.signal(Signal.Down);
    } else if (this.silentBeats >= this.retryBeats) {
      this.retryBeats = Math.min(this.retryBeats * 2, LONGEST_RETRY_BEATS);
      this.open();
    }
  }

  stop(): void {
    this.batch.flush();
    this.channel?.close();
    this.channel = undefined;
    this.isHeard = false;
  }

  private open(): void {
    this.stop();
    this.offers++;
    this.silentBeats = 0;
    const channel: ClientChannel<Bytes> = this.owner.openChannel({
      offered: (offer) => {
        if (this.channel !== channel) return;
        this.batch.changes = 0;
        this.owner.signal(`${Signal.Offer} ${this.offers} ${offer}`);
      },
      receive: (datagram) => {
        if (this.channel === channel) this.receive(channel, datagram);
      },
    });
    this.channel = channel;
  }

  private receive(channel: ClientChannel<Bytes>, datagram: Bytes): void {
    this.silentBeats = 0;
    this.retryBeats = FIRST_RETRY_BEATS;
    if (!this.isHeard) this.owner.signal(Signal.Up);
    this.isHeard = true;
    const reader = this.context.reader;
    reader.open(datagram);
    let changes = 0;
    // A push's listener may end the session.
    while (this.channel === channel && reader.left() > 0) {
      const size = reader.nextSize();
      if (size <= 0 || size > reader.left()) return;
      const type = reader.enter();
      if (type === FrameType.Change) changes = reader.unsigned();
      else if (type === FrameType.UnreliablePush && changes === this.batch.changes)
        this.owner.readPush(reader);
    }
  }
}
