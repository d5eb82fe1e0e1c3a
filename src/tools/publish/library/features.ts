// A feature is whatever this library has and the first released one lacks. A package lists its features, a release
// lists the features that it uses, and a device takes a release only if its package has them all.

import { readFileSync } from "node:fs";
import type { Schema } from "../../../core/codec/schema.js";
import { TABLE_FORMAT } from "../../../services/tables/portable/compiled-table.js";
import { builtFile } from "../../../vm/node.js";
import { findMentions, type Mention } from "./mentions.js";
import { PROTOCOL_FEATURES, protocolParts } from "./protocol-parts.js";
import { RELEASED_NAMES } from "./released-names.js";
import { findRequireOfPath, REQUIRE_PATHS } from "./require-paths.js";

/** What of a game can use a feature. */
export interface GameCode {
  /** The text of each script that players get, by its path. */
  scripts: ReadonlyMap<string, string>;
  /** The text of the host's source files. */
  hostSources: string[];
  schema: Schema;
  /** Whether players get a design table. */
  hasTables?: boolean;
}

type PlacedMention = Mention & { path: string };

/** What a client's library offers to scripts, as list-names.ts found it in the build. */
export function libraryNames(): string[] {
  return JSON.parse(readFileSync(builtFile("library-names.json"), "utf8")) as string[];
}

/** Only a game that has design tables has the global `Tables`, so the library's names lack it. */
const TABLES = `Tables:${TABLE_FORMAT}`;

export function libraryFeatures(): string[] {
  const names = libraryNames().filter((name) => !RELEASED_NAMES.has(name));
  return [...names, ...PROTOCOL_FEATURES, REQUIRE_PATHS, TABLES];
}

/** Splits `Client.World.Find` into `Client.World`, `World` and `Find`, and `Client.Join(Room)` into `Client.Join`, `Join` and `Room`. */
function split(name: string): { owner: string | undefined; receiver: string | undefined; word: string } {
  const [, owner, word] = /^(?:(.+)[.(])?(\w+)(?:\(?\))?$/.exec(name)!;
  return { owner, receiver: owner?.split(".").at(-1), word };
}

function patternOf(words: string[]): RegExp {
  return new RegExp(`\\b(?:${words.join("|")})\\b`, "g");
}

const RELEASED = [...RELEASED_NAMES].map(split);
const RELEASED_OWNERS = new Set([...RELEASED_NAMES, ...RELEASED.map(({ owner }) => owner), undefined]);
const RELEASED_MEMBERS = new Set(RELEASED.filter(({ owner }) => owner !== undefined).map(({ word }) => word));

/** Tells a use of the library's name from a name of the game's own, which wins over the library's. */
class Usage {
  private readonly mentions = new Map<string, PlacedMention[]>();
  private readonly hostNames: Set<string>;
  private readonly fieldNames: Set<string>;

  /** A large game has millions of mentions, so only those are kept that can tell something about these features. */
  constructor({ scripts, hostSources, schema }: GameCode, features: string[]) {
    const words = new Set(features.map((feature) => split(feature).word));
    const receivers = new Set(features.flatMap((feature) => split(feature).receiver ?? []));
    const anyName = patternOf([...words, ...receivers]);
    for (const [path, code] of scripts) {
      if (code.search(anyName) < 0) continue;
      for (const mention of findMentions(code)) {
        const { name, call = "", aliasOf = "" } = mention;
        if (!words.has(name) && !receivers.has(call) && !receivers.has(aliasOf)) continue;
        if (!this.mentions.has(mention.name)) this.mentions.set(mention.name, []);
        const receiver = mention.receiver === "_G" ? undefined : mention.receiver;
        this.mentions.get(mention.name)!.push({ ...mention, receiver, path });
      }
    }
    this.hostNames = new Set(hostSources.flatMap((source) => source.match(/\b\w+(?=\s*[:(,}])/g) ?? []));
    this.fieldNames = new Set(schema.messages.flatMap(({ fields }) => fields.map(({ name }) => name)));
  }

  find(feature: string): PlacedMention | undefined {
    const { receiver, word } = split(feature);
    if (receiver === undefined)
      return feature.endsWith("()") ? this.findCallback(word) : this.findGlobal(word);
    return feature.endsWith(")") ? this.findOption(receiver, word) : this.findMember(receiver, word);
  }

  private named(word: string): PlacedMention[] {
    return this.mentions.get(word) ?? [];
  }

  private globalsNamed(word: string): PlacedMention[] {
    return this.named(word).filter(
      ({ receiver, role, isShadowed }) =>
        receiver === undefined && !isShadowed && (role === "read" || role === "write"),
    );
  }

  private findGlobal(word: string): PlacedMention | undefined {
    const mentions = this.globalsNamed(word);
    return this.hostNames.has(word) || mentions.some(({ role }) => role === "write")
      ? undefined
      : mentions.at(0);
  }

  /** A function that the game calls itself is the game's own. */
  private findCallback(word: string): PlacedMention | undefined {
    const mentions = this.globalsNamed(word);
    return mentions.some(({ role }) => role === "read") ? undefined : mentions.at(0);
  }

  /** The options may also be in a variable that is passed to the call. */
  private findOption(call: string, word: string): PlacedMention | undefined {
    const isPassed = (variable: string | undefined): boolean =>
      variable !== undefined && this.named(variable).some((use) => use.call === call && use.role === "read");
    return this.named(word).find(
      (mention) =>
        (mention.role === "key" && (mention.call === call || isPassed(mention.tableOf))) ||
        (mention.role === "write" && isPassed(mention.receiver)),
    );
  }

  private findMember(owner: string, word: string): PlacedMention | undefined {
    const mentions = this.named(word).filter(
      ({ receiver, role }) => receiver !== undefined || role === "key",
    );
    const isOwner = (receiver = ""): boolean =>
      receiver === owner || this.named(receiver).some(({ aliasOf }) => aliasOf === owner);
    const ofOwner = mentions.filter(({ receiver }) => isOwner(receiver));
    if (ofOwner.length > 0) return ofOwner.some(({ role }) => role === "write") ? undefined : ofOwner[0];
    // On any other value, such as an entity, the name counts unless there is something else that it could mean.
    const hasOtherMeaning =
      mentions.some(({ role }) => role !== "read") ||
      [RELEASED_MEMBERS, this.hostNames, this.fieldNames].some((names) => names.has(word));
    return hasOtherMeaning ? undefined : mentions.find(({ receiver }) => receiver !== "DS");
  }
}

/** The features that a game uses, each with a place where it does. */
export function usedFeatures(game: GameCode, features: string[]): Map<string, string> {
  const parts = protocolParts(game.schema);
  const used = new Map(
    features.filter((feature) => parts.has(feature)).map((feature) => [feature, "proto/"]),
  );
  const requirePlace = features.includes(REQUIRE_PATHS) ? findRequireOfPath(game.scripts) : undefined;
  if (requirePlace !== undefined) used.set(REQUIRE_PATHS, requirePlace);
  if (game.hasTables === true) used.set(TABLES, "tidewire.json");
  const names = features.filter((feature) => !feature.includes(":"));
  const anyWord = patternOf(names.map((feature) => split(feature).word));
  const words = new Set([...game.scripts.values()].flatMap((code) => [...new Set(code.match(anyWord))]));
  const mentioned = names.filter((feature) => words.has(split(feature).word));
  if (mentioned.length === 0) return used;

  const usage = new Usage(game, mentioned);
  const found = mentioned.flatMap((feature) => {
    const mention = usage.find(feature);
    return mention === undefined ? [] : { feature, place: `${mention.path}:${mention.line}` };
  });
  // A new class's members can be reached only through some other new name. Without one, these are the game's own words.
  if (found.some(({ feature }) => RELEASED_OWNERS.has(split(feature).owner)))
    for (const { feature, place } of found) used.set(feature, place);
  return used;
}
