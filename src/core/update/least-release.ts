// The reason with which a server refuses an old client. Installed packages read it, so its words cannot change.

const PREFIX = "this server needs at least release ";

export function writeLeastRelease(leastRelease: number): string {
  return `${PREFIX}${leastRelease}`;
}

/** The least release that a refusal names, if it is that kind of refusal. */
export function readLeastRelease(reason: string): number | undefined {
  const order = reason.startsWith(PREFIX) ? Number(reason.substring(PREFIX.length)) : 0;
  return order > 0 ? order : undefined;
}
