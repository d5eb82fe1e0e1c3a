-- One version of a game as it plays: its scripts, tied to the core's client.

local Json = require("tidewire.std.json")
local Script = require("tidewire.standalone.script")
local clientCore = require("tidewire.client.portable.native")
local core = require("tidewire.core.native")
local tools = require("tidewire.native.adapter").tools

---No version has this name, so `tidewire dev` sends the whole game as it is now, and `serve` sends nothing.
local UNKNOWN_VERSION = "package"

---@param pack string As src/core/js/game-pack.ts writes it.
---@return table
local function readEdit(pack)
  local header, at = pack:match("^(.-)\n()")
  local edit = Json.Decode(header)
  edit.files = core.createMap()
  for _, entry in ipairs(edit.sizes) do
    edit.files:set(entry[1], pack:sub(at, at + entry[2] - 1))
    at = at + entry[2]
  end
  return { edit = edit, follows = edit.version }
end

---@class tidewire.NativeGameOptions: tidewire.NativeScriptOptions
---@field chosen tidewire.NativeOptions
---@field server tidewire.ServerAddress
---@field streams table
---@field credentials table The core's `CredentialStore`.
---@field releases table The core's `Releases`.
---@field notices tidewire.Notices

---@param script tidewire.NativeScript
---@param options tidewire.NativeGameOptions
---@return table The core's `GameClientOptions`.
local function clientOptions(script, options)
  local chosen, notices, server = options.chosen, options.notices, options.server
  local function show(status)
    if status and status ~= notices.Status then
      options.log("warn", status)
    end
    notices.Status = status
  end
  return {
    settings = options.settings,
    dialOptions = {
      context = clientCore.createLinkContext(options.scheduler, tools),
      dial = function(listener, address)
        return options.streams.dial(address or server.url, listener, server)
      end,
      connectTimeout = options.settings.connectTimeout,
      random = options.random,
    },
    isHeadless = chosen.Headless == true,
    rejoinSeconds = math.huge,
    awaitsServer = true,
    isAutoJoinSilent = true,
    hello = {
      room = chosen.Room or "",
      kind = chosen.Kind,
      token = chosen.Token or "",
      follows = chosen.Dev and UNKNOWN_VERSION or "",
    },
    credentials = options.credentials,
    -- The bundle compiles this module only for a game that predicts.
    loadPrediction = function(onLoaded)
      require("tidewire.services.prediction.portable.built-in").loadPrediction(onLoaded)
    end,
    onJoined = show,
    onAway = function(isAway)
      show(isAway and not script:defines("OnAway") and "The connection was lost. Reconnecting…" or nil)
    end,
    onEnded = function(reason, hadJoined, willRejoin)
      -- A game hears nothing of the tries to reach a server, so those are always shown.
      local isShown = willRejoin and not hadJoined or reason ~= "left" and not script:defines("OnDisconnect")
      local text = ("%s: %s.%s"):format(
        hadJoined and "Disconnected" or "Could not join",
        reason,
        willRejoin and " Trying again…" or ""
      )
      show(isShown and text or nil)
    end,
    onRoomError = chosen.Dev and function(report)
      options.log("error", "On the server: " .. report)
    end or nil,
    onReload = function(problem)
      notices.Errors = {}
      if problem then
        options.log("error", "The edit was not taken: " .. problem)
      end
    end,
  }
end

---@param options tidewire.NativeGameOptions
---@return table game
return function(options)
  local client
  local scriptOptions = setmetatable({
    log = function(level, text)
      options.log(level, text)
      if level == "error" and client then
        client:reportError(text)
      end
    end,
  }, { __index = options })
  local script = Script.new(scriptOptions)
  local manager = core.createClientManager(
    script.environment,
    core.scriptEvents({
      onReply = function(handle, errorCode, message)
        script:emit("resume", handle, errorCode, message)
      end,
      onPush = function(id, message)
        script:emit("onPush", id, message)
      end,
      onClockReady = function()
        script:emit("onClockReady")
      end,
    })
  )
  client =
    clientCore.createGameClient(script, manager, options.releases, readEdit, clientOptions(script, options))
  local world, updates = client.world, client.updates
  script:boot(client)

  local game = { script = script }

  ---Nothing more of the game's runs.
  local function halt()
    script.isRunning = false
    updates:stopPolling()
    client:leave()
  end

  ---@param status integer With 0, a start that has not ended counts as a good one.
  function game.exit(status)
    halt()
    if status == 0 then
      updates:endStart(false)
    end
  end

  function game.start()
    local problem = script:emit("load", "main")
    if problem and script.isRunning then
      scriptOptions.log("error", problem)
      halt()
      return updates:endStart(true, problem)
    end
    client:start()
  end

  ---@param seconds number
  function game.update(seconds)
    client.prediction:beginFrame()
    world:keepStill(true)
    script:emit("update", seconds)
    world:keepStill(false)
  end

  ---@return boolean
  function game.isIdle()
    return script.timers.size == 0 and client:isIdle()
  end

  ---What `OnStop` sends still goes out, and the callbacks of waiting requests run.
  ---@param reason string
  function game.stop(reason)
    client:stop(reason)
    options.scheduler:soon(halt)
  end

  return game
end
