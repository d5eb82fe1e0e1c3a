-- What a LÖVE package's tidewire.lua returns: the game's `love.run`. No release changes it, so the window answers
-- and shows the reason even when the game's scripts do not run.

local createPrimitives = require("tidewire.love.primitives")
local drawNotices = require("tidewire.love.notices")
local readOptions = require("tidewire.love.options")
local redirectAssets = require("tidewire.love.assets")

---Before the game starts there is little to draw, so most of a frame goes to the updater.
local STARTING_PUMP_SECONDS = 0.012

---`client.Call` takes a global's name, and this is the global through which it runs LÖVE's callbacks.
local CALLER = "tidewire.love.call"

---@param original table
---@return fun() restore Gives the table the fields that it has now.
local function remember(original)
  local fields = {}
  for key, value in pairs(original) do
    fields[key] = value
  end
  return function()
    for key in pairs(original) do
      original[key] = nil
    end
    for key, value in pairs(fields) do
      original[key] = value
    end
  end
end

---@return fun(): integer? frame
return function()
  -- A pipe, such as an editor's console, would otherwise get what the game prints only when the game ends.
  io.stdout:setvbuf("no")
  local arguments = love.arg.parseGameArguments(arg)
  local options = readOptions(arguments)
  local primitives = createPrimitives(options)
  local client, isLoaded, exitStatus
  redirectAssets(function(path)
    return client.Globals.Assets.Read(path)
  end)
  local restoreCallbacks = remember(love)

  local function callLoad()
    isLoaded = true
    return love.load and love.load(arguments, arg)
  end

  ---@param carried? string
  local function start(carried)
    options.Carried, isLoaded = carried, false
    client = assert(love.filesystem.load(options.Package .. "/tidewire/client.lua"))()(primitives, options)
    -- Unless the game defines its own, `love.load` is its `OnStart`, so an error there rolls a release back.
    client.Globals.OnStart = callLoad
    client.Globals[CALLER] = function(callback, ...)
      callback(...)
    end
  end

  ---Runs a callback as the game's own are run: it may wait, and its error is shown without ending the game.
  ---@param callback? function
  local function call(callback, ...)
    if callback then
      client.Call(CALLER, callback, ...)
    end
  end

  ---@param name string
  local function handleEvent(name, ...)
    if name == "quit" then
      local isRefused = false
      call(love.quit and function()
        isRefused = love.quit()
      end)
      if not isRefused then
        exitStatus = ...
        client.Stop("the window was closed")
      end
    elseif name == "keypressed" and ... == "escape" and client.Notices.Errors[1] then
      client.Notices.Errors = {}
    else
      call(love.handlers[name], ...)
    end
  end

  ---@return integer|string|nil ending
  local function pump()
    local ending, deadline = client.Pump(), love.timer.getTime() + STARTING_PUMP_SECONDS
    while not client.HasStarted and not ending and love.timer.getTime() < deadline do
      love.timer.sleep(0.001)
      ending = client.Pump()
    end
    return ending
  end

  local function play()
    if client.HasStarted and not isLoaded then
      call(callLoad)
    end
    love.graphics.origin()
    love.graphics.clear(love.graphics.getBackgroundColor())
    call(love.update, love.timer.step())
    client.Update()
    call(love.draw)
    -- An error may have stopped the game in the middle of its drawing.
    for _ = 1, love.graphics.getStackDepth() do
      love.graphics.pop()
    end
    love.graphics.setCanvas()
    drawNotices(client.Notices)
    love.graphics.present()
  end

  start()
  return function()
    love.event.pump()
    for name, a, b, c, d, e, f in love.event.poll() do
      handleEvent(name, a, b, c, d, e, f)
    end
    local ending = pump()
    if type(ending) == "number" then
      return exitStatus or ending
    elseif ending then
      -- The next version must not meet this one's callbacks, colours or music.
      restoreCallbacks()
      love.graphics.reset()
      love.audio.stop()
      start(ending)
    elseif love.graphics.isActive() then
      play()
    end
    love.timer.sleep(0.001)
  end
end
