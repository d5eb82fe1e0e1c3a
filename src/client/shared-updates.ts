import type { ClientUpdates, Offer } from "./client-updates.js";

/**
 * Lets many bots use one device. A device offers a release only until one bot has taken it, so each bot gets a
 * view from the returned function, which knows what that bot runs.
 */
export function shareUpdates(device: ClientUpdates): () => ClientUpdates {
  const startedOn = device.release;
  let newest: Offer | undefined;
  let checking: ReturnType<ClientUpdates["check"]> | undefined;

  async function checkTogether(): ReturnType<ClientUpdates["check"]> {
    const found = await (checking ??= device.check().finally(() => (checking = undefined)));
    if (typeof found === "object") newest = found;
    return found ?? (newest?.release === device.release ? newest : undefined);
  }

  return () => {
    const view = {
      release: startedOn,
      get rolledBack() {
        return device.rolledBack;
      },
      rollbackReason: device.rollbackReason,
      onStartEnded: (hasFailed: boolean, problem?: string) => device.onStartEnded(hasFailed, problem),
      updateTo: (leastRelease: number) => device.updateTo(leastRelease),
      async check() {
        const found = await checkTogether();
        if (typeof found !== "object") return found;
        const onTaken = (): void => {
          view.release = found.release;
          if (device.release < found.release) found.onTaken();
        };
        return found.release > view.release ? { ...found, onTaken } : undefined;
      },
    };
    return view;
  };
}
