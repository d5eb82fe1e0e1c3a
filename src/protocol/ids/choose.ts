import { type Place, refuse, where } from "../place.js";
import type { LinkedMessage } from "../proto/link.js";

/** Of the messages that share a name, the only one, or the one in the package that the settings name. */
export function chooseMessage(
  candidates: LinkedMessage[],
  preferredPackage: string | undefined,
  place: Place,
): LinkedMessage {
  if (candidates.length === 1) return candidates[0];
  const preferred = candidates.find(({ source }) => source.file.package === preferredPackage);
  if (preferred) return preferred;
  const meanings = candidates.map(({ schema, source }) => `${schema.name} (${where(source.place)})`);
  const packages = candidates.map(({ source }) => `"${source.file.package}"`);
  refuse(
    place,
    `${candidates[0].source.name} is ambiguous: it could be ${meanings.join(" or ")}; ` +
      `set "package" in tidewire.json to ${packages.join(" or ")}`,
  );
}
