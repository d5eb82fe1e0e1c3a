import type { Pose } from "./rules.js";

/** Ends the process rather than throwing, since a client library may catch what its listeners throw. */
export function fail(reason: string): never {
  console.error(`A check failed: ${reason}`);
  process.exit(1);
}

export function expectPose(actual: Pose, expected: Pose): void {
  const isRight =
    actual.sequence === expected.sequence &&
    actual.entity === expected.entity &&
    actual.x === expected.x &&
    actual.z === expected.z &&
    actual.animation === expected.animation &&
    actual.grounded === expected.grounded;
  if (!isRight) fail(`expected ${JSON.stringify(expected)}, got ${JSON.stringify(actual)}`);
}
