import { configDefaults, defineConfig } from "vitest/config";
import { leftOutReporter, longSuitesLeftOut } from "./scripts/left-out.js";

export default defineConfig({
  test: {
    include: ["{src,lua,test,examples,bench}/**/*.test.ts"],
    exclude: [...configDefaults.exclude, ...longSuitesLeftOut],
    maxWorkers: 2,
    env: {
      // The servers that tests start write to pipes, and would otherwise log in JSON.
      TIDEWIRE_LOG_FORMAT: "text",
      TIDEWIRE_QUIET: "true",
      // Up to GCC 13, the leak check now and then crashes on a library's thread-local storage (google/sanitizers#1322).
      ASAN_OPTIONS: "intercept_tls_get_addr=0",
    },
    // These only end a test that hangs, so they leave room for a machine that is several times slower.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 20_000 } },
    globalSetup: "scripts/left-out.js",
    reporters: ["default", leftOutReporter],
  },
});
