import type { KeyObject } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { InputError } from "../../core/js/input-error.js";
import type { Log } from "../../core/log.js";
import { POINTER_PATH, readPointer, readSigned, writePointer } from "../../core/update/format.js";
import { type Settings, SETTINGS_FILE } from "../../game/settings.js";
import { hashOfFiles } from "./content.js";
import { formatOf, type History, HISTORY_FORMATS, pointerOf } from "./history.js";
import { publicKeyOf, readPrivateKey, signersOf, signText } from "./keys.js";
import { isProtectedFromGit, protectFromGit } from "./line-ends.js";
import { Objects } from "./objects.js";
import { checkOutFolder } from "./paths.js";
import { replaceFile } from "../../services/updates/devices/replace-file.js";
import { readSettings } from "./settings-file.js";

const HISTORY_PATH = "history.txt";
const GIT_PATTERNS = [`/${POINTER_PATH}`, `/${HISTORY_PATH}`, "/objects/**"];

export interface FolderOptions {
  out: string;
  /** The paths of the private keys. */
  key: string[];
  first?: boolean;
}

/** A game's release folder, opened with keys that may sign for it. Devices see no change before `commit`. */
export class ReleaseFolder {
  readonly objects: Objects;
  readonly history: History;
  private readonly path: string;
  readonly settings: Settings;
  private readonly keys: KeyObject[];
  private historyText: string | undefined;

  constructor(
    readonly game: string,
    { out, key, first = false }: FolderOptions,
    readonly log: Log,
  ) {
    this.settings = readSettings(game);
    checkOutFolder(game, out);
    const { gameId } = this.settings;
    if (gameId === undefined)
      throw new InputError(`${SETTINGS_FILE} has no "gameId". Run \`tidewire keygen\` first.`);
    this.path = out;
    this.keys = key.map((file) => this.readKey(file));
    this.objects = new Objects(out);
    this.historyText = this.readText(HISTORY_PATH);
    if (this.historyText === undefined) {
      this.history = { format: 1, game: gameId, sequence: 0, required: 0, releases: [] };
    } else this.history = this.openHistory(this.historyText);
    this.checkPointer(first);
    if (this.historyText !== undefined && !isProtectedFromGit(out, GIT_PATTERNS))
      this.objects.restoreLineEnds();
    for (const release of this.history.releases) {
      if (
        release.filesHash === undefined &&
        !release.isPruned &&
        this.objects.find(release.manifest) !== undefined
      )
        release.filesHash = hashOfFiles(this.objects.readManifest(release.manifest).files);
    }
  }

  /** Signs the history as it now is. Returns the pointer's size. */
  commit(): number {
    const { history, keys } = this;
    if (this.readText(HISTORY_PATH) !== this.historyText)
      throw new InputError(
        `Another command changed ${this.path} meanwhile. Nothing was published: run this one again.`,
      );
    const now = Date.now();
    const lifetime = this.settings.updatesExpireAfter;
    history.sequence = Math.max(now, history.sequence + 1);
    history.format = formatOf(history);
    const expires = lifetime === undefined ? 0 : now + Math.ceil(lifetime * 1000);
    const pointer = signText(writePointer(pointerOf(history, expires)), keys);
    this.historyText = signText(`${JSON.stringify(history)}\n`, keys);
    protectFromGit(this.path, GIT_PATTERNS);
    // The history is written first, so that no device ever runs a release that the next protocol is not checked against.
    replaceFile(join(this.path, HISTORY_PATH), this.historyText, { flush: true });
    replaceFile(join(this.path, POINTER_PATH), pointer, { flush: true });
    return pointer.length;
  }

  /** Undoes git's conversion of line ends, which `commit` then writes over. */
  private readText(name: string): string | undefined {
    const file = join(this.path, name);
    return existsSync(file) ? readFileSync(file, "utf8").replaceAll("\r\n", "\n") : undefined;
  }

  private readKey(file: string): KeyObject {
    const key = readPrivateKey(file);
    if (this.settings.releaseKeys?.includes(publicKeyOf(key)) === true) return key;
    throw new InputError(
      `--key ${file} is not one of the "releaseKeys" in ${SETTINGS_FILE}, so no package would take its releases. Use this game's key.`,
    );
  }

  /** Checks the signature, since the folder may have come back from a CDN and whatever its history lists will be signed again. */
  private openHistory(text: string): History {
    const file = join(this.path, HISTORY_PATH);
    const signed = readSigned(text);
    const signers = signersOf(signed, this.settings.releaseKeys ?? []);
    if (signers.length === 0) {
      throw new InputError(
        `${file} is not signed by any of the "releaseKeys": it is another game's, or was altered, or its key was removed too early. Check --out.`,
      );
    }
    const history = JSON.parse(signed.body) as History;
    if (!HISTORY_FORMATS.includes(history.format))
      throw new InputError(`${file} was written by a later version of tidewire. Upgrade this one.`);
    if (history.game !== this.settings.gameId)
      throw new InputError(
        `${this.path} holds another game's releases: its id is ${history.game}. Check --out.`,
      );
    for (const signer of signers.filter((key) => !this.keys.map(publicKeyOf).includes(key)))
      this.log(
        "warn",
        `The key ${signer} no longer signs, so packages that trust it alone get no more updates.`,
      );
    return history;
  }

  private checkPointer(isFirst: boolean): void {
    const text = this.readText(POINTER_PATH);
    if (text === undefined) {
      if (isFirst || this.historyText !== undefined) return;
      throw new InputError(
        `${this.path} holds no earlier release. Name the folder that does, since deltas and the protocol's check need it, or pass --first to start one.`,
      );
    }
    const pointer = readPointer(readSigned(text).body);
    if (this.historyText === undefined || (pointer.ok && pointer.value.sequence > this.history.sequence)) {
      throw new InputError(
        `${join(this.path, HISTORY_PATH)} is missing, or older than ${POINTER_PATH}. Restore it from the folder that you uploaded.`,
      );
    }
    if (isFirst) this.log("warn", `--first does nothing: ${this.path} has releases already.`);
  }
}
