import type { CredentialStore } from "../portable/client-account.js";

/** Keeps a credential in `localStorage`. A tab whose address has `?player=2` has one of its own. */
export function browserCredentials(game: string): CredentialStore {
  const player = new URLSearchParams(location.search).get("player") ?? "1";
  const key = `tidewire-account ${player} ${game}`;
  /** Where storage is forbidden or full, the account lasts as long as the page. */
  let unsaved: string | undefined;
  return {
    read() {
      try {
        return unsaved ?? localStorage.getItem(key) ?? undefined;
      } catch {
        return undefined;
      }
    },
    write(text) {
      try {
        localStorage.setItem(key, text);
        unsaved = undefined;
      } catch {
        unsaved = text;
      }
    },
  };
}
