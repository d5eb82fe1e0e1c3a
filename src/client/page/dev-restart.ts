// Under `dev`, a page whose game cannot go on loads again when the developer has saved an edit.

const POLL_MS = 500;

/** The server's revision when it served this page. It changes with each edit that the server takes. */
export const SERVED_REVISION = document.querySelector<HTMLMetaElement>('meta[name="tidewire-dev"]')?.content;

let isWatching = false;

async function fetchRevision(): Promise<string | undefined> {
  const response = await fetch(new URL("revision.txt", import.meta.url), { cache: "no-store" });
  return response.ok ? response.text() : undefined;
}

/** Watches for as long as `isStuck` holds. Without `revision`, it waits for the first edit from now on. */
export async function restartAfterEdit(isStuck: () => boolean, revision?: string): Promise<void> {
  if (SERVED_REVISION === undefined || isWatching) return;
  isWatching = true;
  while (isStuck()) {
    // The server may be restarting.
    const latest = await fetchRevision().catch(() => undefined);
    revision ??= latest;
    if (latest !== undefined && latest !== revision && isStuck()) return location.reload();
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  isWatching = false;
}
