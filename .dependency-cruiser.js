const SCRIPT = ["core", "api", "vm", "script"];

/** Each folder of `src/`, and the others that it may import. `cli` may import all. */
const LAYERS = {
  core: [],
  api: ["core"],
  vm: [],
  script: ["core", "api", "vm"],
  transport: ["core"],
  protocol: ["core", "api", "vm"],
  services: [...SCRIPT, "game", "server"],
  game: ["core", "api", "vm", "protocol", "services"],
  client: [...SCRIPT, "transport", "services"],
  server: [...SCRIPT, "transport", "game", "services"],
  tools: [...SCRIPT, "transport", "protocol", "game", "services", "client", "server"],
};

const TESTS = "\\.test\\.ts$|/(fixtures|tests)/";
const SOURCE = { path: "^src/", pathNot: TESTS };

/**
 * @param {string} name
 * @param {object} from
 * @param {object} to
 */
const forbid = (name, from, to) => ({ name, severity: "error", from, to });

export default {
  forbidden: [
    ...Object.entries(LAYERS).map(([folder, allowed]) =>
      forbid(
        `layer-${folder}`,
        { path: `^src/${folder}/`, pathNot: TESTS },
        { path: "^src/", pathNot: `^src/(${[folder, ...allowed].join("|")})/` },
      ),
    ),
    forbid(
      "folder-is-not-in-the-layers",
      { path: "^src/", pathNot: [TESTS, `^src/(${[...Object.keys(LAYERS), "cli"].join("|")})/`] },
      {},
    ),
    forbid("no-cycles", SOURCE, { circular: true }),
    forbid(
      "core-and-host-stand-alone",
      { path: "^src/(core|api/host)/", pathNot: TESTS },
      { pathNot: "^src/" },
    ),
    forbid(
      "no-node-in-browsers",
      { path: "^src/client/(browser\\.ts$|page/)", pathNot: TESTS },
      // Node's own modules are the ones that resolve to no file in either folder.
      { path: "^(?!src/|node_modules/)|^node_modules/ws/", reachable: true },
    ),
    forbid("no-test-code-in-the-package", SOURCE, { path: [TESTS, "^(test|scripts|bench|examples)/"] }),
    forbid("not-in-dependencies", SOURCE, {
      dependencyTypes: ["npm-dev", "npm-no-pkg", "npm-unknown"],
    }),
    forbid("unresolved", SOURCE, { couldNotResolve: true }),
  ],
  options: {
    doNotFollow: { path: "^(?!src/)" },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
