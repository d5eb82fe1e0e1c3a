/** The messages of one turn for one channel, which travel as one packet. */
export interface Batch<Message> {
  readonly channel: string;
  readonly messages: Message[];
  bytes: number;
}

/** A batch takes no more messages once it has this many bytes. */
const BATCH_BYTES = 256 * 1024;

/** About how many bytes a value of plain data takes. */
export function sizeOf(value: unknown): number {
  if (typeof value === "string") return 8 + value.length;
  if (typeof value !== "object" || value === null) return 8;
  if (value instanceof Uint8Array) return 8 + value.length;
  let bytes = 16;
  for (const item of Array.isArray(value) ? value : Object.values(value)) bytes += sizeOf(item);
  return bytes;
}

/** Gathers a turn's messages into few batches, so that each process still gets its own in the order of their sending. */
export class Outbox<Message> {
  private batches: Batch<Message>[] = [];
  /** The batches that a message may still join, by channel. */
  private readonly open = new Map<string, Batch<Message>>();
  private isLastDirect = true;

  /** A channel `isDirect` if only one process reads it. Messages for different such channels need no order among them. */
  add(channel: string, isDirect: boolean, message: Message, bytes: number): void {
    let batch = this.open.get(channel);
    if (batch === undefined || batch.bytes >= BATCH_BYTES) {
      if (!isDirect || !this.isLastDirect) this.open.clear();
      batch = { channel, messages: [], bytes: 0 };
      this.batches.push(batch);
      this.open.set(channel, batch);
      this.isLastDirect = isDirect;
    }
    batch.messages.push(message);
    batch.bytes += bytes;
  }

  take(): Batch<Message>[] {
    const { batches } = this;
    this.batches = [];
    this.open.clear();
    return batches;
  }
}
