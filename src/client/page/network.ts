// The page's requests for the game's own files.

import { showBanner } from "./banner.js";

const SYNCHRONOUS_TRIES = 3;
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;

/** Whether another try may succeed. The status 0 stands for no answer at all. */
function isTemporary(status: number): boolean {
  return status === 0 || status === 408 || status === 429 || status >= 500;
}

function requestNow(url: string | URL): XMLHttpRequest {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  // A synchronous request gives only text; this encoding keeps each byte in a character's low half.
  request.overrideMimeType("text/plain; charset=x-user-defined");
  try {
    request.send();
  } catch {
    // The request's status stays 0.
  }
  return request;
}

/** Blocks the page, since `Assets.Read` cannot wait. Returns nothing if there is no such file, and throws if the request fails. */
export function fetchNow(url: string | URL): Uint8Array | undefined {
  let request = requestNow(url);
  for (let tries = 1; tries < SYNCHRONOUS_TRIES && isTemporary(request.status); tries++)
    request = requestNow(url);
  const { status, responseText } = request;
  if (status === 200) return Uint8Array.from(responseText, (character) => character.charCodeAt(0));
  if (status === 404) return undefined;
  throw new Error(
    status === 0 ? "the server cannot be reached" : `the server answered with status ${status}`,
  );
}

/** Downloads a file that the game cannot start without. It waits out an outage, and tells the player so. */
export async function download(url: string | URL, cache: RequestCache): Promise<Response> {
  for (let failures = 0; ; failures++) {
    const response = await fetch(url, { cache }).catch(() => Response.error());
    // The connection may break in the middle of the body too.
    const isWhole = await response
      .clone()
      .arrayBuffer()
      .then(
        () => true,
        () => false,
      );
    if (isWhole && !isTemporary(response.status)) {
      if (failures > 0) showBanner(undefined);
      if (response.ok) return response;
      throw new Error(`${response.url} answered with status ${response.status}`);
    }
    showBanner("The game cannot be loaded now. Trying again…");
    await new Promise((resolve) =>
      setTimeout(resolve, Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS)),
    );
  }
}

function preload(url: URL): Promise<boolean> {
  return new Promise((resolve) => {
    const link = Object.assign(document.createElement("link"), { rel: "modulepreload", href: url.href });
    if (!link.relList.supports("modulepreload")) return resolve(true);
    link.addEventListener("load", () => resolve(true));
    link.addEventListener("error", () => resolve(false));
    document.head.append(link);
  });
}

/** Downloads a module without running it, and resolves with the address to import. It waits out an outage too. */
export async function preloadModule(url: URL): Promise<URL> {
  if (await preload(url)) return url;
  await download(url, "no-cache");
  // A browser remembers that a module has failed to load, so the next try needs another address.
  const retried = new URL(url);
  retried.searchParams.set("retry", "1");
  await preload(retried);
  return retried;
}
