import { type AnswerOffer, type ServerChannel, Signal, splitWord } from "./channel.js";
import type { LinkContext } from "./context.js";
import { DatagramBatch } from "./datagram-batch.js";
import { FrameType } from "./frames.js";

const LONGEST_SIGNAL = 1024;
/** A session may have this many offers answered at once, and earns another after this many beats. */
const OFFER_BURST = 4;
const BEATS_PER_OFFER = 4;

/**
 * What the datagrams need of the link that has them now.
 * @noSelf
 */
export interface ServerDatagramsOwner<Bytes> {
  signal: (text: string) => void;
  receive: (datagram: Bytes) => void;
}

/** The server's end of a connection's datagrams. It uses a channel only while the client says that it hears it. */
export class ServerDatagrams<Bytes> {
  private channel: ServerChannel<Bytes> | undefined = undefined;
  private isOpen = false;
  private isHeard = false;
  private hasSentThisBeat = false;
  private offerCredit = OFFER_BURST * BEATS_PER_OFFER;
  private readonly batch: DatagramBatch<Bytes>;

  constructor(
    private readonly context: LinkContext<Bytes>,
    private readonly answerOffer: AnswerOffer<Bytes> | undefined,
    private owner: ServerDatagramsOwner<Bytes>,
  ) {
    this.batch = new DatagramBatch(context, (datagram) => {
      this.hasSentThisBeat = true;
      this.channel!.send(datagram);
    });
  }

  /** Returns false if the frame must take the stream. */
  take(frame: Bytes): boolean {
    return this.isHeard && this.batch.add(frame);
  }

  /** The client changes rooms, and the channel goes on for the next session's link. */
  passTo(owner: ServerDatagramsOwner<Bytes>): void {
    this.batch.noteChange();
    this.owner = owner;
  }

  /** Whether a datagram with this count of changes is of the present session. */
  isCurrent(changes: number): boolean {
    return changes === this.batch.changes;
  }

  readSignal(text: string): void {
    if (text.length > LONGEST_SIGNAL) return;
    const [word, rest] = splitWord(text);
    if (word === Signal.Offer) this.readOffer(rest);
    else if (word === Signal.Up) this.isHeard = this.isOpen;
    else if (word === Signal.Down) this.isHeard = false;
  }

  beat(): void {
    this.offerCredit = Math.min(this.offerCredit + 1, OFFER_BURST * BEATS_PER_OFFER);
    if (this.isOpen && !this.hasSentThisBeat) this.sendHeartbeat();
    this.hasSentThisBeat = false;
  }

  stop(): void {
    this.batch.flush();
    this.channel?.close();
    this.channel = undefined;
    this.isOpen = false;
    this.isHeard = false;
  }

  private readOffer(text: string): void {
    const { answerOffer } = this;
    this.stop();
    this.batch.changes = 0;
    if (this.offerCredit < BEATS_PER_OFFER) return;
    this.offerCredit -= BEATS_PER_OFFER;
    if (answerOffer === undefined) return this.owner.signal(Signal.None);
    const [serial, offer] = splitWord(text);
    const channel: ServerChannel<Bytes> = answerOffer(offer, {
      answered: (answer) => {
        if (this.channel === channel) this.owner.signal(`${Signal.Answer} ${serial} ${answer}`);
      },
      opened: () => {
        if (this.channel !== channel) return;
        this.isOpen = true;
        this.sendHeartbeat();
      },
      receive: (datagram) => {
        if (this.channel === channel) this.owner.receive(datagram);
      },
      closed: (isUnable) => {
        if (this.channel !== channel) return;
        this.stop();
        if (isUnable) this.owner.signal(Signal.None);
      },
    });
    this.channel = channel;
  }

  private sendHeartbeat(): void {
    this.channel!.send(this.context.writer.withText(FrameType.Signal, ""));
  }
}
