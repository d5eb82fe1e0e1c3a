import { spawnSync } from "node:child_process";
import { accessSync, constants, existsSync, readdirSync } from "node:fs";
import { delimiter, join } from "node:path";
import { root } from "./tree.js";

const FOLDERS = [join(root, ".tools/bin"), ...(process.env.PATH ?? "").split(delimiter)];
/** Where the programs are that run under Wine. */
export const WINDOWS_TOOLS = ".tools/windows";
/** `npm run setup` writes this file. */
export const SET_UP_MARK = join(root, ".tools/is-set-up");
const SUFFIX = process.platform === "win32" ? ".exe" : "";
const INSTALLED_CHROMES = [
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
];

const INSTALLED_FIREFOX = "/Applications/Firefox.app/Contents/MacOS/firefox";

/** @param {string} path */
function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** @param {string[]} names */
export function find(...names) {
  return names.flatMap((name) => FOLDERS.map((folder) => join(folder, name + SUFFIX))).find(isExecutable);
}

/**
 * @param {string} command
 * @param {string[]} args
 * @returns {string | undefined} Its output, if it ran and succeeded.
 */
function ask(command, ...args) {
  const { status, stdout } = spawnSync(command, args, { encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

/**
 * A plain `lua` may be any version.
 * @param {string} version
 */
function findLua(version) {
  const named = find(`lua${version}`, `lua${version.replace(".", "")}`);
  const plain = FOLDERS.map((folder) => join(folder, `lua${SUFFIX}`)).filter(isExecutable);
  return named ?? plain.find((path) => ask(path, "-v")?.startsWith(`Lua ${version}`));
}

/** @param {string} name A module that Debian installs for all its Luas at once. */
function findLuaModule(name) {
  return ask(find("luajit") ?? "luajit", "-e", `require("${name}")`) === undefined ? undefined : name;
}

/** Debian packs the well-known imports apart from protoc, which is no use to the tests without them. */
function findProtoc() {
  const protoc = find("protoc");
  const args = ["--print_free_field_numbers", "google/protobuf/any.proto"];
  return protoc && ask(protoc, ...args) !== undefined ? protoc : undefined;
}

/** @param {string[]} names What pkg-config may call the library. */
function findLibrary(...names) {
  const name = names.find((each) => ask("pkg-config", "--exists", each) === "");
  if (name === undefined) return undefined;
  const flags = (/** @type {string} */ kind) => ask("pkg-config", kind, name)?.match(/\S+/g) ?? [];
  return { compile: [...flags("--cflags")], link: [...flags("--libs")] };
}

/** Debian's Box2D has no file for pkg-config. */
function findBox2d() {
  const header = ["/usr", "/usr/local"].some((prefix) => existsSync(`${prefix}/include/box2d/box2d.h`));
  return header ? { compile: [], link: ["-lbox2d"] } : undefined;
}

/** What the native host needs besides Lua and Box2D. */
function findHostLibraries() {
  const libraries = ["sfml-graphics", "libcurl", "libsodium", "zlib"];
  const hasFont = existsSync("/usr/share/fonts/truetype/dejavu/DejaVuSans-Bold.ttf");
  return hasFont && ask("pkg-config", "--exists", ...libraries) === "" ? libraries : undefined;
}

function findLibclang() {
  const places = ["/usr/lib/llvm-19/lib/libclang.so", "/opt/homebrew/opt/llvm/lib/libclang.dylib"];
  return process.env.LIBCLANG_PATH ?? places.find((place) => existsSync(place));
}

/** Debian packs the sanitizers' run-time library apart from the compiler. */
function findClang() {
  const clang = find("clang++-19", "clang++");
  const folder = clang && ask(clang, "--print-resource-dir");
  return folder && existsSync(join(folder, "lib")) ? clang : undefined;
}

/** Debian keeps the server's programs off the PATH, in a folder for each version. `initdb` is beside this one. */
function findPostgres() {
  const versions = existsSync("/usr/lib/postgresql") ? readdirSync("/usr/lib/postgresql") : [];
  const installed = versions
    .map((version) => `/usr/lib/postgresql/${version}/bin/postgres`)
    .findLast(isExecutable);
  return find("postgres") ?? installed;
}

/** Each system program's path, or undefined. For a library, such as `luaDev`, the flags for compiling against it. */
export function findPrograms() {
  return {
    chromium:
      process.env.CHROMIUM ??
      find("chromium", "chromium-browser", "google-chrome") ??
      INSTALLED_CHROMES.find(isExecutable),
    firefox: find("firefox", "firefox-esr") ?? [INSTALLED_FIREFOX].find(isExecutable),
    geckodriver: find("geckodriver"),
    webkit: find("WebKitWebDriver"),
    protoc: findProtoc(),
    lua: findLua("5.4"),
    lua51: findLua("5.1"),
    lua53: findLua("5.3"),
    lua55: findLua("5.5"),
    luajit: find("luajit"),
    luaSocket: findLuaModule("socket"),
    luaSec: findLuaModule("ssl"),
    love: find("love"),
    luaLanguageServer: find("lua-language-server"),
    openssl: find("openssl"),
    python: find("python3"),
    cxx: find("c++", "g++", "clang++"),
    luaDev: findLibrary("lua5.4", "lua-5.4", "lua54"),
    libclang: findLibclang(),
    clang: findClang(),
    cmake: find("cmake"),
    swig: find("swig"),
    box2d: findBox2d(),
    tinyxml2: findLibrary("tinyxml2"),
    bullet: findLibrary("bullet"),
    glm: findLibrary("glm"),
    yaml: findLibrary("yaml-cpp"),
    jsoncpp: findLibrary("jsoncpp"),
    imgui: findLibrary("imgui"),
    hostLibraries: findHostLibraries(),
    xvfb: find("Xvfb"),
    xdotool: find("xdotool"),
    redis: find("redis-server", "valkey-server"),
    nginx: find("nginx") ?? ["/usr/sbin/nginx"].find(isExecutable),
    wine: find("wine"),
    windowsNode: [join(root, WINDOWS_TOOLS, "node.exe")].find((path) => existsSync(path)),
    postgres: findPostgres(),
  };
}

/** @typedef {{ name: string, apt?: string[], brew?: string[], conda?: string[], windowsConda?: string[] }} Source */

/** @type {Record<keyof ReturnType<typeof findPrograms>, Source>} */
const SOURCES = {
  chromium: { name: "Chromium or Chrome", apt: ["chromium"], brew: ["google-chrome"] },
  firefox: { name: "Firefox", apt: ["firefox-esr"], brew: ["firefox"] },
  geckodriver: { name: "geckodriver", brew: ["geckodriver"], conda: ["geckodriver"] },
  webkit: { name: "WebKitGTK's WebDriver", apt: ["webkit2gtk-driver"] },
  protoc: { name: "protoc", apt: ["protobuf-compiler", "libprotobuf-dev"], brew: ["protobuf"] },
  lua: { name: "lua5.4", apt: ["lua5.4"], brew: ["lua@5.4"] },
  lua51: { name: "lua5.1", apt: ["lua5.1"] },
  lua53: { name: "lua5.3", apt: ["lua5.3"] },
  lua55: { name: "Lua 5.5", conda: ["lua=5.5"] },
  luajit: { name: "LuaJIT", apt: ["luajit"], brew: ["luajit"] },
  luaSocket: { name: "LuaSocket", apt: ["lua-socket"] },
  luaSec: { name: "LuaSec", apt: ["lua-sec"] },
  love: { name: "LÖVE", apt: ["love"] },
  luaLanguageServer: {
    name: "lua-language-server",
    brew: ["lua-language-server"],
    conda: ["lua-language-server"],
  },
  openssl: { name: "openssl", apt: ["openssl"], brew: ["openssl"] },
  python: { name: "Python 3", apt: ["python3"], brew: ["python"] },
  cxx: { name: "a C++ compiler", apt: ["g++"] },
  luaDev: {
    name: "Lua 5.4's headers, known to pkg-config",
    apt: ["liblua5.4-dev", "pkg-config"],
    brew: ["lua@5.4", "pkgconf"],
  },
  libclang: { name: "libclang 19", apt: ["libclang-19-dev"], brew: ["llvm"] },
  clang: { name: "clang++ with its sanitizers", apt: ["clang-19", "libclang-rt-19-dev"], brew: ["llvm"] },
  cmake: { name: "CMake", apt: ["cmake", "make"], brew: ["cmake"] },
  swig: { name: "SWIG", apt: ["swig"], brew: ["swig"] },
  box2d: { name: "Box2D 2.4", apt: ["libbox2d-dev"] },
  tinyxml2: { name: "tinyxml2", apt: ["libtinyxml2-dev"], brew: ["tinyxml2"] },
  bullet: { name: "Bullet", apt: ["libbullet-dev"], brew: ["bullet"] },
  glm: { name: "glm", apt: ["libglm-dev"] },
  yaml: { name: "yaml-cpp", apt: ["libyaml-cpp-dev"] },
  jsoncpp: { name: "JsonCpp", apt: ["libjsoncpp-dev"] },
  imgui: { name: "Dear ImGui", apt: ["libimgui-dev", "libstb-dev"] },
  hostLibraries: {
    name: "SFML, libcurl, libsodium, zlib and the font DejaVu Sans",
    apt: ["libsfml-dev", "libcurl4-openssl-dev", "libsodium-dev", "zlib1g-dev", "fonts-dejavu-core"],
  },
  xvfb: { name: "Xvfb", apt: ["xvfb", "libgl1-mesa-dri", "libglx-mesa0"] },
  xdotool: { name: "xdotool", apt: ["xdotool"] },
  redis: { name: "redis-server", apt: ["redis-server"], brew: ["redis"] },
  nginx: { name: "nginx", apt: ["nginx"], brew: ["nginx"] },
  wine: { name: "Wine", apt: ["wine", "wine64", "binutils"] },
  windowsNode: { name: "Node for Windows", windowsConda: ["nodejs=22"] },
  postgres: { name: "PostgreSQL's server", apt: ["postgresql"], conda: ["postgresql"] },
};

/** @returns {Source[]} What the tests need and this machine lacks. */
export function missingPrograms() {
  /** @type {Record<string, unknown>} */
  const found = findPrograms();
  return Object.entries(SOURCES).flatMap(([key, source]) => (found[key] === undefined ? [source] : []));
}
