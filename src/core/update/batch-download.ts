import { dictionary } from "../collections.js";
import { DAMAGED, Download } from "./download.js";
import { applyDelta } from "./format-delta.js";
import type { Content, Delta } from "./format.js";
import type { UpdateHost } from "./host.js";
import { forEachConcurrently, type Job } from "./job.js";
import type { BlobStore } from "./blob-store.js";
import { TIMED_OUT, STOPPED, type Transfers } from "./transfer.js";

const FILES_AT_ONCE = 6;

/** Counts packed bytes. The total grows when a delta does not work and the whole file is fetched. */
export type OnProgress = (this: void, received: number, total: number) => void;

interface MissingFile {
  content: Content;
  delta: Delta | undefined;
}

/** Downloads into the store those of a list of files that the device lacks, by deltas where they are smaller. */
export class BatchDownload<Bytes> {
  private received = 0;
  private total = 0;

  constructor(
    private readonly host: UpdateHost<Bytes>,
    private readonly blobStore: BlobStore<Bytes>,
    private readonly transfers: Transfers<Bytes>,
    private readonly onProgress: OnProgress,
  ) {}

  /** Returns the problem, if there is one. */
  *fetch(contents: Content[], deltas: Delta[]): Job<string | undefined> {
    const byHash = dictionary<string, MissingFile>();
    const missing: MissingFile[] = [];
    for (const content of contents) {
      if (this.blobStore.has(content.hash) || byHash[content.hash] !== undefined) continue;
      const file = { content, delta: undefined };
      byHash[content.hash] = file;
      missing.push(file);
    }
    for (const delta of deltas) {
      const file = byHash[delta.to];
      if (file === undefined || !this.blobStore.has(delta.from)) continue;
      if (delta.packedSize < (file.delta ?? file.content).packedSize) file.delta = delta;
    }
    for (const { content, delta } of missing) this.total += (delta ?? content).packedSize;
    return yield* forEachConcurrently(missing, FILES_AT_ONCE, (file) => this.fetchFile(file));
  }

  private *fetchFile({ content, delta }: MissingFile): Job<string | undefined> {
    if (delta !== undefined) {
      const download = this.download(delta);
      const made = yield* this.patch(download, delta, content);
      if (made !== undefined) return yield* this.store(download, content, made);
      if (download.problem === TIMED_OUT) return TIMED_OUT;
      this.total += content.packedSize;
    }
    const download = this.download(content);
    const bytes = yield* download.fetch();
    if (bytes !== undefined) return yield* this.store(download, content, bytes);
    return this.transfers.isStopped ? STOPPED : (download.problem ?? DAMAGED);
  }

  private *patch(download: Download<Bytes>, delta: Delta, content: Content): Job<Bytes | undefined> {
    const old = yield* this.blobStore.read(delta.from);
    if (old === undefined) return undefined;
    const steps = yield* download.fetch();
    if (steps === undefined) return undefined;
    const made = applyDelta(this.host, old, steps, content.size);
    return (yield* this.blobStore.matches(made, content.hash)) ? made : undefined;
  }

  private *store(download: Download<Bytes>, content: Content, bytes: Bytes): Job<string | undefined> {
    // The pieces are removed first, so that the disk needs room for only one copy of the file.
    yield* download.discard();
    return yield* this.blobStore.write(content.hash, bytes);
  }

  private download(content: Content): Download<Bytes> {
    let counted = 0;
    return new Download(this.host, this.blobStore, this.transfers, content, (received) => {
      const furthest = Math.min(Math.max(received, counted), content.packedSize);
      this.received += furthest - counted;
      counted = furthest;
      this.onProgress(this.received, this.total);
    });
  }
}
