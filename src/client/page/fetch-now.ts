/** `Assets.Read` cannot wait, so this blocks the page. */
export function fetchNow(url: string | URL): Uint8Array | undefined {
  const request = new XMLHttpRequest();
  request.open("GET", url, false);
  // A synchronous request gives only text; this encoding keeps each byte in a character's low half.
  request.overrideMimeType("text/plain; charset=x-user-defined");
  try {
    request.send();
  } catch {
    return undefined;
  }
  return request.status === 200
    ? Uint8Array.from(request.responseText, (character) => character.charCodeAt(0))
    : undefined;
}
