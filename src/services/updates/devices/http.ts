import type { Cancel, FetchListener, FetchRequest } from "../../../core/update/host.js";

export function describe(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? describe(error.cause) : error.message || error.name;
}

export function fetchFrom(
  folder: string,
  { path, from }: FetchRequest,
  listener: FetchListener<Uint8Array>,
): Cancel {
  const controller = new AbortController();
  const { signal } = controller;
  async function receive(): Promise<void> {
    // The device's store is the only cache that is needed. Neither `no-store` nor a simple range causes a CORS preflight.
    const headers = from === 0 ? undefined : { Range: `bytes=${from}-` };
    const response = await fetch(new URL(path, folder), { signal, headers, cache: "no-store" });
    if (!signal.aborted) listener.onStatus(response.status);
    const reader = response.body?.getReader();
    for (
      let part = await reader?.read();
      part?.done === false && !signal.aborted;
      part = await reader?.read()
    )
      listener.onBytes(part.value);
  }
  receive().then(
    () => signal.aborted || listener.onEnd(undefined),
    (error: unknown) => signal.aborted || listener.onEnd(describe(error)),
  );
  return () => controller.abort();
}
