/** Windows reserves these characters, a dot or space at the end, and the names of devices with any extension. */
const NOT_FOR_WINDOWS = /[<>:"|?*]|[. ]$|^(con|prn|aux|nul|(com|lpt)[1-9¹²³]) *(\.|$)/i;

/** Why these paths could not all be files on every player's disk. */
export function nameProblems(paths: string[]): string[] {
  const problems = new Set<string>();
  const spellings = new Map<string, string>();
  for (const path of paths) {
    if (/[\p{Cc}\\]/u.test(path))
      problems.add(`${JSON.stringify(path)} has a backslash or a control character in its name. Rename it.`);
    const steps = path.split("/");
    const reserved = steps.find((step) => NOT_FOR_WINDOWS.test(step));
    if (reserved !== undefined)
      problems.add(`${path}: Windows cannot hold the name "${reserved}". Rename it.`);
    for (let count = 1; count <= steps.length; count++) {
      const name = steps.slice(0, count).join("/");
      // Apple's disks also take an accented letter and its decomposed form for the same.
      const folded = name.normalize("NFD").toLowerCase();
      const spelling = count < steps.length ? `${name}/` : name;
      const other = spellings.get(folded) ?? spelling;
      spellings.set(folded, other);
      if (other === spelling) continue;
      problems.add(`${other} and ${spelling} are one name on a disk that ignores letter case. Rename one.`);
      break;
    }
  }
  return [...problems];
}

/**
 * The paths at which an asset is published: its composed form, and also its decomposed form if a script spells its
 * name so. A native client and an installed package look a path up byte by byte.
 */
export function assetPaths(path: string, decomposedScripts: string[]): string[] {
  const [composed, decomposed] = [path.normalize("NFC"), path.normalize("NFD")];
  const isSpelledDecomposed = (name: string): boolean =>
    name !== name.normalize() && decomposedScripts.some((script) => script.includes(name));
  return composed !== decomposed && decomposed.split(/[/.]/).some(isSpelledDecomposed)
    ? [composed, decomposed]
    : [composed];
}
