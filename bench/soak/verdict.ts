const FAULTS_SHOWN = 5;

/** Counts how often each of a soak's checks has failed. */
export class Verdict<Check extends string> {
  readonly faults = new Map<Check, number>();

  /** `claims` says what each check holds to be true. */
  constructor(private readonly claims: Record<Check, string>) {}

  expect(check: Check, holds: boolean, text: string): void {
    if (holds) return;
    const count = (this.faults.get(check) ?? 0) + 1;
    this.faults.set(check, count);
    if (count <= FAULTS_SHOWN) console.error(`Fault (${check}): ${text}`);
  }

  /** Returns whether every check has held. */
  print(counts: Record<string, number>, notes: string[] = []): boolean {
    const checks = Object.entries<string>(this.claims).map(([check, claim]) => {
      const count = this.faults.get(check as Check);
      return count === undefined ? `ok      ${claim}` : `FAILED  ${claim} (${count})`;
    });
    const totals = Object.entries(counts).map(([name, count]) => `${name} ${count.toLocaleString("en")}`);
    console.log([totals.join(", "), ...notes, "", ...checks].join("\n"));
    return this.faults.size === 0;
  }
}
