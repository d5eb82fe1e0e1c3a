import { SETTINGS_FILE } from "../game/settings.js";
import { generateReleaseKey } from "../tools/publish/keygen.js";

export function run(folder: string, { out }: { out: string }): void {
  const publicKey = generateReleaseKey(folder, out);
  console.log(
    `Wrote the private key to ${out}. Keep it secret and backed up: no update can be signed without it.`,
  );
  console.log(`Added its public half to ${SETTINGS_FILE}: ${publicKey}`);
}
