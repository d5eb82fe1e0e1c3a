import type { Writer } from "../../core/codec/adapter.js";
import { ByteWriter } from "../../core/js/byte-writer.js";
import { CONTROL_ID } from "../../core/replica/format.js";
import type { Member } from "../../server/room/members.js";
import { GroundSender } from "./ground-sender.js";
import type { ControlMessage } from "./portable/format.js";

const writer = new ByteWriter();

/** A session whose client predicts entities. `Control` is a parameter only because that class imports this one. */
export class Owner<Control> {
  /** By their numbers, which count from 1 in each session. */
  readonly controls = new Map<number, Control>();
  readonly ground = new GroundSender();
  lastControl = 0;
  /** How many pushes with `CONTROL_ID` it has been sent. */
  messages = 0;
  /** The last packet on its stream: its control, its last input, and how many inputs it had. */
  readonly streamed = { control: 0, last: 0, count: 0 };
  /** As its client reports them under `dev`: how many there have been, and the largest of the latest, in metres. */
  corrections = 0;
  latestCorrection = 0;
  /** Its bad inputs are logged once. */
  hasSentBadInput = false;

  constructor(readonly member: Readonly<Member>) {}

  /** `write` returns false if there is nothing to send after all. */
  send(type: ControlMessage, write: (writer: Writer<Uint8Array>) => boolean | void): void {
    writer.varint(0, type);
    if (write(writer) === false) return writer.reset();
    this.messages++;
    this.member.link.push(CONTROL_ID, writer.finish(), false);
  }
}
