import { defineConfig } from "vitest/config";
import { leftOutReporter } from "./scripts/left-out.js";

export default defineConfig({
  test: {
    include: ["{src,lua,test,examples,bench}/**/*.test.ts"],
    maxWorkers: 2,
    // The servers that tests start write to pipes, and would otherwise log in JSON.
    env: { TIDEWIRE_LOG_FORMAT: "text" },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    globalSetup: "scripts/left-out.js",
    reporters: ["default", leftOutReporter],
  },
});
