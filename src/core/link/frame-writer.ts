import type { ByteTools, Writer } from "../codec/adapter.js";
import { INT32_MAX } from "../settings.js";
import {
  type AccountState,
  FrameType,
  type Hello,
  type Welcome,
  WELCOME_LIMITS,
  WIRE_VERSION,
} from "./frames.js";

/** Makes frames, for all of a host's links. */
export class FrameWriter<Bytes> {
  private readonly writer: Writer<Bytes>;
  private lastPush: { id: number; bytes: Bytes; unreliable: boolean; frame: Bytes } | undefined = undefined;

  constructor(private readonly tools: ByteTools<Bytes>) {
    this.writer = tools.newWriter();
  }

  hello(hello: Hello): Bytes {
    const mark = this.begin(FrameType.Hello);
    this.writer.varint(0, WIRE_VERSION);
    for (const text of [hello.room, hello.token, hello.follows, hello.lostKey]) this.text(text);
    const releases = hello.release === undefined ? "" : `${hello.release} ${hello.rolledBack ?? 0}`;
    const texts = [releases, hello.kind ?? "", hello.pass ?? "", hello.wantsErrors === true ? "1" : ""];
    if (hello.account !== undefined) {
      const { action, session, device, name = "", password = "", oldPassword = "" } = hello.account;
      texts.push(action, session, device, name, password, oldPassword);
    }
    this.lastTexts(texts);
    return this.finish(mark);
  }

  account({ uid, name, session, device }: AccountState): Bytes {
    const mark = this.begin(FrameType.Account);
    this.writer.zigzag(0, uid);
    for (const text of [name, session, device]) this.text(text);
    return this.finish(mark);
  }

  welcome(welcome: Welcome): Bytes {
    const mark = this.begin(FrameType.Welcome);
    this.writer.zigzag(0, welcome.uid);
    this.text(welcome.room);
    this.text(welcome.key);
    for (const seconds of [welcome.gracePeriod, welcome.requestTimeout]) {
      this.writer.varint(0, Math.min(Math.ceil(seconds * 1000), INT32_MAX));
    }
    for (const name of WELCOME_LIMITS) this.writer.varint(0, welcome.limits[name]);
    const reports = welcome.reportsPerMinute ?? 0;
    const changes = welcome.takesChanges === true ? "1" : "";
    this.lastTexts([welcome.pass, welcome.home, reports > 0 ? `${reports}` : "", changes]);
    return this.finish(mark);
  }

  redirect(address: string, pass: string, problem: string): Bytes {
    const mark = this.begin(FrameType.Redirect);
    for (const text of [address, pass, problem]) this.text(text);
    return this.finish(mark);
  }

  resume(key: string, received: number): Bytes {
    const mark = this.begin(FrameType.Resume);
    this.writer.varint(0, WIRE_VERSION);
    this.text(key);
    this.writer.varint(0, received);
    return this.finish(mark);
  }

  resumed(received: number): Bytes {
    const mark = this.begin(FrameType.Resumed);
    this.writer.varint(0, received);
    return this.finish(mark);
  }

  /** `number` matters only in a datagram. */
  change(number = 0): Bytes {
    const mark = this.begin(FrameType.Change);
    this.writer.varint(0, number);
    return this.finish(mark);
  }

  ack(received: number, wantsAnswer: boolean): Bytes {
    const mark = this.begin(FrameType.Ack);
    this.writer.varint(0, received);
    this.writer.varint(0, wantsAnswer ? 1 : 0);
    return this.finish(mark);
  }

  close(reason: string, mayRejoin: boolean): Bytes {
    const mark = this.begin(FrameType.Close);
    this.text(reason);
    this.writer.varint(0, mayRejoin ? 1 : 0);
    return this.finish(mark);
  }

  withBody(type: FrameType.Reload | FrameType.Probe | FrameType.Input, body: Bytes): Bytes {
    const mark = this.begin(type);
    this.writer.raw(body);
    return this.finish(mark);
  }

  withText(type: FrameType.ReloadFailed | FrameType.Signal, text: string): Bytes {
    const mark = this.begin(type);
    this.text(text);
    return this.finish(mark);
  }

  /** `release` is for a report without a session, which has no Hello to tell it. */
  errorReport(report: string, skipped: number, release?: number): Bytes {
    const mark = this.begin(FrameType.ErrorReport);
    this.text(report);
    this.writer.varint(0, Math.min(skipped, INT32_MAX));
    if (release !== undefined) this.text(`${release}`);
    return this.finish(mark);
  }

  request(id: number, replyId: number, bytes: Bytes): Bytes {
    const writer = this.writer;
    const mark = this.begin(FrameType.Request);
    writer.zigzag(0, id);
    writer.varint(0, replyId);
    writer.raw(bytes);
    return this.finish(mark);
  }

  unreliableRequest(id: number, bytes: Bytes): Bytes {
    const mark = this.begin(FrameType.UnreliableRequest);
    this.writer.zigzag(0, id);
    this.writer.raw(bytes);
    return this.finish(mark);
  }

  reply(id: number, replyId: number, error: number, bytes: Bytes | undefined): Bytes {
    const writer = this.writer;
    const mark = this.begin(FrameType.Reply);
    writer.zigzag(0, id);
    writer.varint(0, replyId);
    writer.zigzag(0, error);
    if (bytes !== undefined) writer.raw(bytes);
    return this.finish(mark);
  }

  /** A broadcast asks for the same frame once for each player, and gets the one that was made first. */
  push(id: number, bytes: Bytes, unreliable: boolean): Bytes {
    const last = this.lastPush;
    if (last !== undefined && last.bytes === bytes && last.id === id && last.unreliable === unreliable) {
      return last.frame;
    }
    const mark = this.begin(unreliable ? FrameType.UnreliablePush : FrameType.Push);
    this.writer.zigzag(0, id);
    this.writer.raw(bytes);
    const frame = this.finish(mark);
    this.lastPush = { id, bytes, unreliable, frame };
    return frame;
  }

  join(parts: Bytes[]): Bytes {
    if (parts.length === 1) return parts[0];
    for (const part of parts) this.writer.raw(part);
    return this.writer.finish();
  }

  private begin(type: FrameType): number {
    const mark = this.writer.begin(0);
    this.writer.varint(0, type);
    return mark;
  }

  private text(text: string): void {
    const mark = this.writer.begin(0);
    this.writer.raw(this.tools.fromText(text));
    this.writer.end(mark);
  }

  /** A reader takes those that are missing for empty. */
  private lastTexts(texts: string[]): void {
    while (texts.length > 0 && texts[texts.length - 1] === "") texts.pop();
    for (const text of texts) this.text(text);
  }

  private finish(mark: number): Bytes {
    this.writer.end(mark);
    return this.writer.finish();
  }
}
