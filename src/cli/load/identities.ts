import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { BotOptions } from "../../client/bot.js";
import { socketUrl } from "../../client/connect.js";
import { InputError } from "../../core/js/input-error.js";
import { fileCredentials } from "../../services/accounts/devices/node.js";
import type { CredentialStore } from "../../services/accounts/portable/client-account.js";

export interface IdentityFlags {
  room?: string;
  kind?: string;
  token?: string;
  tokens?: string;
  from: number;
}

function readTokens(path: string, needed: number): string[] {
  const text = readFileSync(path, "utf8");
  if (text.includes("\0")) throw new InputError(`${path} is not UTF-8 text. Save it as UTF-8.`);
  // `trim` takes a byte-order mark too.
  const tokens = text.split("\n").flatMap((line) => line.trim() || []);
  if (tokens.length < needed)
    throw new InputError(`${path} has ${tokens.length} tokens, and bot ${needed} needs one too.`);
  return tokens;
}

/** What each bot joins with, by its number. */
export function helloByNumber(flags: IdentityFlags, count: number): (number: number) => BotOptions["hello"] {
  const { room = "", kind, token = "" } = flags;
  const tokens = flags.tokens === undefined ? undefined : readTokens(flags.tokens, flags.from + count - 1);
  return (number) => {
    const numbered = (text: string): string => text.replaceAll("{n}", String(number));
    return { room: numbered(room), kind, token: tokens?.[number - 1] ?? numbered(token) };
  };
}

/** A bot has an account of its own at each server, by its number. */
export function credentialsOfBot(folder: string, url: string, number: number): CredentialStore {
  const server = new URL(socketUrl(url)).host.replace(/[^\w.-]/g, "_");
  const file = fileCredentials(join(folder, "bots", server, `${number}.txt`));
  const ignoreFile = join(folder, "bots", ".gitignore");
  return {
    read: () => file.read(),
    write(text) {
      file.write(text);
      if (!existsSync(ignoreFile)) writeFileSync(ignoreFile, "*\n");
    },
  };
}
