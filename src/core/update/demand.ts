// The reason with which a server refuses an old client. Installed packages read it, so its words cannot change.

const DEMAND = "this server needs at least release ";

export function writeDemand(leastRelease: number): string {
  return `${DEMAND}${leastRelease}`;
}

/** The release that a refusal demands, if it is that kind of refusal. */
export function readDemand(reason: string): number | undefined {
  const order = reason.startsWith(DEMAND) ? Number(reason.substring(DEMAND.length)) : 0;
  return order > 0 ? order : undefined;
}
