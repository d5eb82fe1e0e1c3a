import type { Implementation } from "../../../api/implementation.js";
import type { common } from "../declaration.js";

/** `readAsset` gives the reason instead of the bytes if an asset exists and cannot be read now. */
export function assets(script: {
  readAsset(path: string): { bytes?: Uint8Array; problem?: string };
}): Implementation<typeof common> {
  return {
    read: (path) => {
      let found = script.readAsset(`assets/${path}`);
      if (isMissing(found) && path.startsWith("assets/")) found = script.readAsset(path);
      return isMissing(found) ? { problem: `there is no asset ${path}` } : found;
    },
  };
}

function isMissing({ bytes, problem }: { bytes?: Uint8Array; problem?: string }): boolean {
  return bytes === undefined && problem === undefined;
}
