// A guest's pass proves its UID to the server. It is in `sessionStorage` only between one page's end and the next
// page's start, because a browser copies that storage into a duplicated tab, and two tabs must be two players.

const keyFor = (serverUrl: string): string => `tidewire-pass ${serverUrl}`;

/** Returns the pass that this tab had before it was reloaded, or an empty string. */
export function takePass(serverUrl: string): string {
  try {
    const pass = sessionStorage.getItem(keyFor(serverUrl));
    sessionStorage.removeItem(keyFor(serverUrl));
    return pass ?? "";
  } catch {
    return "";
  }
}

export function savePass(serverUrl: string, pass: string): void {
  try {
    if (pass !== "") sessionStorage.setItem(keyFor(serverUrl), pass);
  } catch {
    // Where storage is forbidden or full, the next page is a new guest.
  }
}
