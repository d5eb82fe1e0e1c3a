import { readFileSync } from "node:fs";
import { builtFile } from "../../../vm/node.js";

/** The `describe`, `it` and `assert` of `tidewire test`, as a module for any Lua host. */
export const TESTING_MODULE = `return (function(...) ${readFileSync(builtFile("testing.lua"), "utf8")} end)("tidewire.testing")`;
