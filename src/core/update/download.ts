import { type Content, objectPath } from "./format.js";
import type { Done, UpdateHost } from "./host.js";
import { waitFor, type Job, run } from "./job.js";
import type { BlobStore } from "./blob-store.js";
import { TIMED_OUT, type Transfers } from "./transfer.js";

/** A download is saved in pieces of this size, so a killed process loses at most this much of each file. */
const PIECE_BYTES = 262144;
const STALL_TIMEOUT_SECONDS = 4;
/** A download is given up after this many tries that bring no new bytes. */
const MOST_FAILURES = 4;
const RETRY_SECONDS = 0.1;

export const DAMAGED = "a downloaded file is not the one that the release names";

/** The download of one object. Its saved pieces are named by the object's hash, so two versions of a file never mix. */
export class Download<Bytes> {
  problem: string | undefined = undefined;
  private parts: Bytes[] = [];
  private unsaved: Bytes[] = [];
  private received = 0;
  private saved = 0;
  private pieces: string[] = [];
  private writing = 0;
  private onWritten: Done<void> | undefined = undefined;

  constructor(
    private readonly host: UpdateHost<Bytes>,
    private readonly blobStore: BlobStore<Bytes>,
    private readonly transfers: Transfers<Bytes>,
    private readonly content: Content,
    private readonly onReceived: Done<number>,
  ) {}

  /** Returns the checked bytes, or else sets `problem`. */
  *fetch(): Job<Bytes | undefined> {
    const { content, transfers } = this;
    yield* this.loadPieces();
    let furthest = this.received;
    let failures = 0;
    while (failures < MOST_FAILURES && !transfers.isStopped) {
      const from = this.received;
      if (from < content.packedSize) yield* this.request(this.problem !== undefined);
      else this.problem = undefined;
      if (this.received >= content.packedSize || this.problem === undefined) {
        const bytes = yield* this.unpack();
        if (bytes !== undefined) return bytes;
        this.problem = DAMAGED;
        yield* this.discard();
      } else if (this.received === from && failures === MOST_FAILURES - 2 && this.refusesRange()) {
        yield* this.discard();
      }
      if (this.received > furthest) furthest = this.received;
      else failures += this.problem === TIMED_OUT ? 2 : 1;
      if (failures < MOST_FAILURES) yield* transfers.pause(RETRY_SECONDS * 2 ** failures);
    }
    return undefined;
  }

  /** Removes the received bytes and their saved pieces. Call it after a successful download too. */
  *discard(): Job<void> {
    const { pieces } = this;
    this.pieces = [];
    this.rewind();
    for (const name of pieces) yield* this.blobStore.remove(name);
  }

  private refusesRange(): boolean {
    return this.problem?.endsWith(" 416") === true;
  }

  private rewind(): void {
    this.parts = [];
    this.unsaved = [];
    this.received = 0;
    this.saved = 0;
  }

  private pieceName(): string {
    return `${this.content.hash}.${this.saved}`;
  }

  private *loadPieces(): Job<void> {
    while (this.blobStore.isStored(this.pieceName())) {
      const name = this.pieceName();
      const bytes = yield* waitFor<Bytes | undefined>((done) => this.host.read(name, done));
      if (bytes === undefined || this.host.length(bytes) === 0) break;
      this.pieces.push(name);
      this.parts.push(bytes);
      this.saved += this.host.length(bytes);
    }
    this.received = this.saved;
    this.onReceived(this.received);
  }

  private *request(avoidsCaches: boolean): Job<void> {
    const { content, transfers } = this;
    const path = objectPath(content.hash);
    const request = { path: avoidsCaches ? transfers.uncached(path) : path, from: this.received };
    this.problem = yield* transfers.get(request, () => STALL_TIMEOUT_SECONDS, {
      failure: "the download has failed",
      onRestart: () => this.rewind(),
      onBytes: (bytes) => {
        this.parts.push(bytes);
        this.unsaved.push(bytes);
        this.received += this.host.length(bytes);
        if (this.received > content.packedSize) return DAMAGED;
        if (this.received - this.saved >= PIECE_BYTES) this.savePiece();
        this.onReceived(this.received);
        return undefined;
      },
    });
    if (this.problem !== undefined) this.savePiece();
    if (this.writing > 0) {
      yield* waitFor<void>((done) => {
        this.onWritten = done;
      });
    }
  }

  /** A failed write is ignored: its only cost is that a later start downloads the piece again. */
  private savePiece(): void {
    if (this.received === this.saved || this.received >= this.content.packedSize) return;
    const name = this.pieceName();
    const bytes = this.host.join(this.unsaved);
    this.pieces.push(name);
    this.unsaved = [];
    this.saved = this.received;
    this.writing++;
    run(this.blobStore.write(name, bytes), () => {
      this.writing--;
      const { onWritten } = this;
      if (this.writing > 0 || onWritten === undefined) return;
      this.onWritten = undefined;
      onWritten();
    });
  }

  private *unpack(): Job<Bytes | undefined> {
    const { host } = this;
    const { hash, size, packedSize } = this.content;
    if (this.received !== packedSize) return undefined;
    const packed = host.join(this.parts);
    this.parts = [];
    this.unsaved = [];
    let bytes: Bytes | undefined = packed;
    if (packedSize < size)
      bytes = yield* waitFor<Bytes | undefined>((done) => host.gunzip(packed, size, done));
    if (bytes === undefined || host.length(bytes) !== size) return undefined;
    return (yield* this.blobStore.matches(bytes, hash)) ? bytes : undefined;
  }
}
