import { type FolderOptions, ReleaseFolder } from "../tools/publish/release-folder.js";
import { amend, prune, publish, rollBack, type Audience } from "../tools/publish/release.js";
import { scanGame } from "../tools/publish/scan.js";
import { standardLog } from "../script/node-output.js";

interface Flags extends FolderOptions, Audience {
  rollback?: string;
  amend?: boolean;
  prune?: number;
}

export function run(game: string, flags: Flags): void {
  const folder = new ReleaseFolder(game, flags, standardLog);
  if (flags.prune !== undefined) console.log(prune(folder, flags.prune));
  else if (flags.amend === true) console.log(amend(folder, flags));
  else if (flags.rollback !== undefined) console.log(rollBack(folder, flags.rollback, flags));
  else console.log(publish(folder, scanGame(game, standardLog), flags));
}
