// The error report with which a client says why a release was rolled back. Installed packages write it, so its
// words cannot change.

export function rollbackPrefix(release: number): string {
  return `release ${release} was rolled back: `;
}
