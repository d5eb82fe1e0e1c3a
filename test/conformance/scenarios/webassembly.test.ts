import { describe } from "vitest";
import type { Output } from "../../../src/script/script.js";
import { Stage } from "../../../src/tools/testing/stage.js";
import { TESTING_MODULE } from "../../../src/tools/testing/tests/module.js";
import { gameFor, read, type Scenario, scenarioSuite } from "./suite.js";

function gameOf(scenario: Scenario, part: number) {
  const side = part === 0 ? "server" : "client";
  return gameFor(scenario, side, {
    "shared/testing.lua": TESTING_MODULE,
    "shared/harness.lua": read("harness.lua"),
    [`shared/${scenario.file}.lua`]: read(`${scenario.file}.lua`),
    [`${side}/main.lua`]: `function Disconnect() Client:Leave() end
      require("harness").run("${scenario.file}", "${scenario.name}", ${part})`,
  });
}

describe("Lua in WebAssembly, on the JavaScript core", () => {
  scenarioSuite((scenario) => {
    const lines: string[] = [];
    function outputOf(part: number): Output {
      const print = (bytes: Uint8Array) =>
        void lines.push(`${part} ${Buffer.from(bytes).toString().trimEnd()}`);
      return { print, printError: print, log: (_, text) => void lines.push(`${part} LOG ${text}`) };
    }
    const stage = new Stage(gameOf(scenario, 0), { output: outputOf(0), delay: 0.05 });
    for (let part = 1; part <= scenario.clients; part++) stage.addBot(outputOf(part), gameOf(scenario, part));
    stage.time.advance(90);
    return lines;
  });
});
