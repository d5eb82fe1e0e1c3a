-- The host's own Lua, which no release changes. It starts the library and owns the frame, so the window answers
-- and shows the reason even when the game's scripts do not run.

local primitives, folder, carried = ...

local engine = require("engine")
local host, sf = engine.host, engine.sf

-- The game's sandbox replaces these.
local exit, stderr = os.exit, io.stderr

local FRAME_RATE = 60
local FRAME_MS = 1000 // FRAME_RATE

local options = dofile(folder .. "/shell/options.lua")(folder, { select(4, ...) })
options.Carried = carried
if options.Certificates then
  primitives.TrustCertificates(options.Certificates)
end

local library, problem = loadfile(options.Package .. "/tidewire/client.lua", "t")
if not library then
  io.stderr:write(problem, "\nA package is what `tidewire build --target native` writes.\n")
  os.exit(2)
end
local connect = primitives.Connect
function primitives.Connect(address, isSecure)
  if address:find("^wss?://") then
    stderr:write("This host has no WebSockets. Pass --server tcp://host:port or tls://host:port.\n")
    exit(2)
  end
  return connect(address, isSecure)
end
local client = library()(primitives, options)

local shell = {}

---@return integer|string|nil ending
function shell.Pump()
  if host.IsAskedToQuit() then
    client.Stop("the program was ended")
  end
  local ending, frameEnd = client.Pump(), primitives.Now() + FRAME_MS
  -- One pump a frame would make each step of a start, and each small file of an update, cost several frames.
  while not client.HasStarted and not ending and primitives.Now() < frameEnd do
    primitives.WaitForDownloads(1)
    ending = client.Pump()
  end
  return ending
end

local function awaitFrame()
  sf.sleep(sf.milliseconds(FRAME_MS - math.floor(primitives.Now()) % FRAME_MS))
end

if options.Headless then
  function shell.Update()
    client.Update()
    awaitFrame()
  end
  return shell
end

---@param name string
---@return userdata
local function loadFont(name)
  local font = sf.Font()
  assert(font:loadFromFile(("%s/shell/%s.ttf"):format(folder, name)), "the host's fonts are missing")
  return font
end

local window, event, pixels = host.GetWindow(), sf.Event(), sf.View()
window:setFramerateLimit(FRAME_RATE)
_G.Window, _G.Fonts = window, { Regular = loadFont("DejaVuSans"), Bold = loadFont("DejaVuSans-Bold") }
local drawNotices = dofile(folder .. "/shell/notices.lua")(window, _G.Fonts.Regular)

local function drawInPixels()
  local size = window:getSize()
  pixels:reset(sf.FloatRect(0, 0, size.x, size.y))
  window:setView(pixels)
end

function shell.Update()
  while window:pollEvent(event) do
    if event.type == sf.Event.Closed then
      window:close()
    elseif
      event.type == sf.Event.KeyPressed
      and event.key.code == sf.Keyboard.Escape
      and client.Notices.Errors[1]
    then
      client.Notices.Errors = {}
    else
      client.Call("OnInput", event)
    end
  end
  if not window:isOpen() then
    client.Stop("the window was closed")
    return awaitFrame()
  end
  window:clear()
  drawInPixels()
  client.Update()
  drawInPixels()
  drawNotices(client.Notices)
  window:display()
end

return shell
