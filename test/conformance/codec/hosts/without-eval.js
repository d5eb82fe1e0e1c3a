// Loads the protocol on standard input, and prints each sample as both JavaScript adapters send it again.

import { readFileSync } from "node:fs";
import { createCodec, NO_LIMITS } from "../../../../dist/core/codec/codec.js";
import { Protocol } from "../../../../dist/core/codec/protocol.js";
import { objectAdapter } from "../../../../dist/core/js/object-adapter.js";
import { loadSchema } from "../../../../dist/protocol/index.js";
import { stackCodec } from "../../../../dist/script/stack-codec.js";
import { luaModule } from "../../../../dist/vm/node.js";
import { Vm } from "../../../../dist/vm/vm.js";

const { protos, samples } = JSON.parse(readFileSync(0, "utf8"));
const protocol = new Protocol(
  loadSchema(new Map(Object.entries(protos).map(([path, text]) => [path, Buffer.from(text)]))),
);
const vm = new Vm(luaModule());
const codecs = [
  createCodec(objectAdapter, "error", console.error),
  stackCodec(vm, console.error, "error", console.error),
];

const results = samples.map((sample) =>
  codecs.map((codec) => {
    const type = protocol.messageType(sample.type);
    const message = codec.decode(type, Buffer.from(sample.hex, "hex"), NO_LIMITS);
    const bytes = codec.encode(type, message, NO_LIMITS);
    vm.api.lua_settop(vm.L, 0);
    return Buffer.from(bytes).toString("hex");
  }),
);
console.log(JSON.stringify(results));
