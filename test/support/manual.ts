import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./games.js";

export const SHOP = {
  "proto/shop.proto": `syntax = "proto3";
    message Buy_Req { int32 count = 1; }
    message Buy_Rsp { int32 price = 1; }
    message Stock_Ntf { int32 left = 1; }
    message Packet { oneof payload { Buy_Req buy_req = 1; Buy_Rsp buy_rsp = 2; Stock_Ntf stock_ntf = 3; } }`,
  "shared/MessageError.lua": "MessageError = { E_SUCCESS = 0, E_SOLD_OUT = 1 }",
};

export const page = (name: string) => readFileSync(join(ROOT, name), "utf8");

export function blocks(name: string, language: string): string[] {
  return [...page(name).matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, "gs"))].map(
    ([, code]) => code,
  );
}

/** The files in a block where each begins with its path in a comment. */
export function namedScripts(code: string): Record<string, string> {
  const scripts = code.split(/^(?=-- \S+\.lua\b)/m);
  return Object.fromEntries(scripts.map((script) => [/\S+\.lua/.exec(script)![0], script]));
}
