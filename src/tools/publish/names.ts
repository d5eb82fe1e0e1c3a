/** Why these paths could not all be files on every player's disk. */
export function nameProblems(paths: string[]): string[] {
  const problems = new Set<string>();
  const spellings = new Map<string, string>();
  for (const path of paths) {
    if (/[\p{Cc}\\]/u.test(path))
      problems.add(`${JSON.stringify(path)} has a backslash or a control character in its name. Rename it.`);
    const steps = path.split("/");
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
