std = "lua54"
self = false
-- StyLua wraps code, and leaves long strings and annotations whole.
max_line_length = false
codes = true

exclude_files = {
  "**/node_modules",
  "**/generated",
  ".tools",
  "dist",
  -- Signatures for editors, whose functions have no bodies.
  "lua/*/definitions.lua",
  -- Wrong on purpose, for the tests of the editor's annotations.
  "src/protocol/fixtures",
  -- Signed, so no byte may change.
  "src/tools/publish/tests/fixtures",
}

stds.game = {
  read_globals = {
    "Client", "DS", "MessageEnum", "MessageName", "MessageError", "NetError",
    "Clock", "Class", "Typed", "Timer", "Async", "Wait", "Log", "Json", "Vector", "Assets", "Predict", "Tables",
  },
  globals = {
    "OnStart", "Update", "OnStop", "OnReload",
    "OnPlayerJoin", "OnPlayerAway", "OnPlayerBack", "OnPlayerLeave", "OnPlayerDropped",
    "OnAnnouncement",
    "OnJoin", "OnAway", "OnBack", "OnDisconnect", "OnClockReady",
    "OnUpdateReady",
    "OnEntityAdded", "OnEntityChanged", "OnEntityRemoved",
  },
}

for _, folder in ipairs({ "examples", "bench", "test", "src/**/fixtures", "**/tests" }) do
  files[folder .. "/**/*.lua"] = { std = "+game" }
end

for _, folder in ipairs({ "template", "examples/*/test", "src/tools/testing/tests", "test/conformance/scenarios" }) do
  files[folder .. "/**/*.lua"] = { std = "+game+busted", read_globals = { "Test", "View", "match" } }
end

for _, name in ipairs({ "MessageEnum", "MessageName", "MessageError" }) do
  files["**/shared/" .. name .. ".lua"] = { globals = { name } }
end

files["examples/arena"] = { read_globals = { "View", "LobbyView" } }
files["examples/arena/client"] = { globals = { "love", "View", "LobbyView" } }
files["lua/engine_rpc/tests"] = { read_globals = { "jit", math = { fields = { "frexp" } } } }
files["template-love"] = { globals = { "love" } }
files["lua/love"] = { globals = { "love" } }
-- A function that a test runs inside a room or a client sees that script's locals.
files["examples/arena/test"] = { globals = { "Game" } }

-- What the native host gives a game.
files["examples/heist/client"] = { read_globals = { "engine", "Window", "Fonts" } }

-- A game copies this file among its own scripts.
files["lua/engine_rpc/RPCComponent.lua"] = { read_globals = { "Client", "DS" } }
-- These use what only some Luas have, once they know which Lua they run on.
for _, path in ipairs({
  "lua/compat",
  "lua/native/numbers",
  "lua/reload/dry_run.lua",
  "lua/reload/heap.lua",
  "lua/runtime/scripts.lua",
}) do
  files[path] = { std = "max" }
end
files["lua/runtime/sandbox.lua"] = { globals = { "package" } }
