-- What a native package's tidewire/client.lua returns: a whole client, over a host's primitives.

local Json = require("tidewire.std.json")
local clientCore = require("tidewire.client.portable.native")
local core = require("tidewire.core.native")
local createGame = require("tidewire.standalone.game")
local createStreams = require("tidewire.standalone.streams")
local expectPrimitives = require("tidewire.standalone.primitives")
local guest = require("tidewire.standalone.guest")
local luaVersion = require("tidewire.runtime.lua_version")
local openCredentials = require("tidewire.standalone.credentials")
local openPackage = require("tidewire.standalone.package")
local random = require("tidewire.standalone.random")
local watchAssets = require("tidewire.standalone.dev_assets")

local stderr = io.stderr

---The modules keep the state of one game.
local hasClient = false

---After a stall, a game must not make up for it in one step.
local LONGEST_FRAME_SECONDS = 0.25
local MOST_ERRORS = 3

---@class tidewire.NativeOptions
---@field Package string
---@field Data? string
---@field Guest? boolean
---@field Server? string
---@field Room? string
---@field Kind? string
---@field Token? string
---@field Dev? string
---@field Headless? boolean
---@field Carried? string
---@field Log? fun(level: "info"|"warn"|"error", text: string)

---@class tidewire.Notices
---@field Errors string[] With their tracebacks, the oldest first. A host may empty it.
---@field Status? string Why the game is not connected.
---@field Progress? number From 0 to 1, while an update is downloaded.
---@field ProgressText? string The same in words, with the size.

---@param level string
---@param text string
local function writeLog(level, text)
  stderr:write(level, ": ", text, "\n")
end

---A top level runs on the host's own stack, whose frames are of no use in the game's traceback.
---@param report string
---@return string
local function withoutHostFrames(report)
  local last =
    math.max(report:match("^.*\n\tclient/[^\n]*()") or 0, report:match("^.*\n\tshared/[^\n]*()") or 0)
  return last > 0 and report:sub(1, last - 1) .. report:sub(last):gsub("\n\t[^\n]*", "") or report
end

---An engine may run its loop in a coroutine, as LÖVE does. A wait of the game's must not suspend that.
---@param fn fun()
local function enter(fn)
  if coroutine.isyieldable() then
    guest.callWithoutYield(fn)
  else
    fn()
  end
end

---@param shown string[]
---@param text string
local function addError(shown, text)
  text = text:gsub("\n%(and %d+ more like it[^\n]*$", "")
  for _, known in ipairs(shown) do
    if known == text then
      return
    end
  end
  table.insert(shown, text)
  if #shown > MOST_ERRORS then
    table.remove(shown, 1)
  end
end

---@param primitives tidewire.Primitives
---@param options tidewire.NativeOptions
---@return table client
return function(primitives, options)
  expectPrimitives(primitives, "always")
  assert(options.Package, "the options need the folder Package")
  assert(
    not hasClient,
    "this copy of the library has started a client already; load the library again for another"
  )

  ---@type tidewire.Notices
  local notices = { Errors = {} }
  local client = { Notices = notices, HasStarted = false }
  local nextInteger = random.fromHost(primitives)

  local write = options.Log or writeLog
  local function log(level, text)
    if level == "error" then
      text = withoutHostFrames(text)
      addError(notices.Errors, text)
    end
    write(level, text)
  end

  local scheduler = core.createScheduler(primitives.Now)
  scheduler.origin = primitives.UnixTime() - primitives.Now()
  scheduler.date = primitives.UnixTime
  local streams = createStreams(primitives, scheduler)
  local package, damage = openPackage(primitives, scheduler, streams, options, nextInteger)
  local isGuest = options.Guest or luaVersion.number ~= 504
  hasClient, client.Globals = true, isGuest and guest.createGlobals(nextInteger) or _G

  ---@type tidewire.OpenedVersion
  local version
  local game, installation, lastFrame
  ---An exit status, or the restart state as JSON.
  ---@type integer|string|nil
  local ending
  local isClosed = false

  ---@param outcome integer|string
  ---@param reason string
  local function finish(outcome, reason)
    if ending then
      return
    end
    ending, isClosed = outcome, not installation
    if installation then
      installation:beginStop()
    end
    -- A script may be running now, so the game is stopped in a later task.
    scheduler:soon(function()
      if game then
        game.stop(reason)
      end
      if installation then
        installation:close(math.type(outcome) and outcome ~= 0 and "crashed" or "closed", function()
          package.host.close()
          isClosed = true
        end)
      end
    end)
  end

  ---@param status integer
  local function exit(status)
    game.exit(status)
    finish(status, "the script has exited")
    if coroutine.isyieldable() then
      coroutine.yield()
    end
    error("the script has exited", 0)
  end

  local readDevAsset = options.Dev
    and watchAssets(primitives, scheduler, options.Dev, function()
      notices.Errors = {}
      client.Call("OnReload")
    end)

  ---@param path string
  ---@return string?
  local function readAsset(path)
    local bytes, problem = readDevAsset and readDevAsset(path), nil
    if not bytes then
      bytes, problem = version.readAsset(path)
    end
    if problem then
      installation:onAssetFailed()
      error(("the asset %s could not be read: %s"):format(path:gsub("^assets/", ""), problem), 0)
    end
    return bytes
  end

  ---@param found? table|string The core's `Version`, or why the game may not start.
  local function play(found)
    client.HasStarted = true
    if ending then
      return
    elseif type(found) == "string" then
      return log("error", found)
    end
    version = found and package.open(found)
    if not version then
      return log("error", ("The game's own files in %s are missing or damaged."):format(options.Package))
    end
    local serverUrl = options.Server or package.info.serverUrl or ""
    -- Games without an id share their folder, and one's token must not go to another's server.
    local isByServer = options.Dev or not package.info.keys[1]
    local accountFile = isByServer and "account-" .. serverUrl:gsub("%W", "_") or "account"
    game = createGame({
      chosen = options,
      server = { url = serverUrl, allowsCleartext = package.info.allowsCleartext },
      credentials = openCredentials(
        primitives,
        streams,
        package.folder and ("%s/%s.txt"):format(package.folder, accountFile),
        log
      ),
      snapshot = clientCore.createSnapshot(version),
      settings = version.settings,
      scheduler = scheduler,
      streams = streams,
      releases = installation,
      notices = notices,
      log = log,
      random = nextInteger,
      isGuest = isGuest,
      readAsset = readAsset,
      exit = options.Headless and exit or nil,
    })
    game.start()
  end

  if package then
    ---@type string?
    local updateStatus
    installation = clientCore.createInstallation(package.host, {
      info = package.info,
      manifest = package.manifest,
      restartState = (options.Carried or "") ~= "" and Json.Decode(options.Carried) or nil,
      log = log,
      hasPlayer = not options.Headless,
      open = function(found, done)
        done(package.open(found))
      end,
      onTaken = function(taken)
        version, notices.Errors = taken, {}
      end,
      show = function(text, progress)
        notices.Progress, notices.ProgressText = progress, progress and text
        -- The status may be about the link by now, and then it stays.
        if not progress and (text or notices.Status == updateStatus) then
          notices.Status, updateStatus = text, text
        end
      end,
      onRestart = function(restartState)
        -- An error may hold any bytes, and JSON only UTF-8.
        for _, problem in ipairs(restartState.problems or {}) do
          problem.text = utf8.len(problem.text) and problem.text or problem.text:gsub("[\128-\255]", "?")
        end
        finish(Json.Encode(restartState), "the game is starting afresh")
      end,
    })
    -- The game starts in a later task, or its top levels would run inside the updater's coroutines.
    installation:start(function(found)
      scheduler:soon(function()
        play(found)
      end)
    end)
  else
    client.HasStarted = true
    log("error", damage)
  end

  local function pump()
    streams.pump()
    scheduler:run()
  end

  local function update()
    local now = primitives.Now()
    if game then
      game.update(math.min((now - (lastFrame or now)) / 1000, LONGEST_FRAME_SECONDS))
      lastFrame = now
    end
    scheduler:run()
  end

  ---Takes in what has arrived, and does what is due.
  ---@return integer|string|nil ending Once all is closed: an exit status, or the `Carried` with which to start afresh.
  function client.Pump()
    enter(pump)
    if options.Headless and client.HasStarted and not ending then
      local hasFailed = not game or not game.script.isRunning
      if hasFailed or game.isIdle() then
        finish((hasFailed or notices.Status) and 1 or 0, "nothing is left to do")
      end
    end
    return isClosed and streams.areClosed() and not scheduler:hasTasks() and ending or nil
  end

  ---Calls the game's `Update`, and sends what the frame has queued.
  function client.Update()
    enter(update)
  end

  ---Calls a global function of the game, if it defines one.
  ---@param name string
  function client.Call(name, ...)
    if game then
      game.script:emit("callGame", name, ...)
    end
  end

  ---Begins to close. Go on pumping until that has ended.
  ---@param reason string What `OnStop` gets.
  function client.Stop(reason)
    -- A player who closes the game cancels a restart that is under way.
    ending = type(ending) == "string" and 0 or ending
    finish(0, reason)
  end

  return client
end
