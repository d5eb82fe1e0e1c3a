-- Plays the adapter of an engine's page in piped-host.lua, with stand-ins for that engine's calls.
-- Arguments: "defold" or "xlua", and the folder with the page's files and the package.

local host, engine, folder = ...
local primitives = host.primitives

local function defold()
  local connections = {}
  local websocket = { EVENT_CONNECTED = 0, EVENT_DISCONNECTED = 1, EVENT_MESSAGE = 2, EVENT_ERROR = 3 }
  websocket.DATA_TYPE_BINARY = 2
  function websocket.connect(url, _, callback)
    local stream = primitives.Connect(url, false)
    connections[stream] = callback
    return stream
  end
  function websocket.send(stream, bytes, options)
    assert(connections[stream] and stream:Status() == 1 and not stream:Ending(), "Connection isn't connected")
    assert(options.type == websocket.DATA_TYPE_BINARY)
    stream:Send(bytes)
  end
  function websocket.disconnect(stream)
    assert(connections[stream], "the extension has freed this connection")
    stream.ending = ""
  end

  local function deliver(stream, callback)
    if stream:Status() == 1 and not stream.hasOpened then
      stream.hasOpened = true
      callback({}, stream, { event = websocket.EVENT_CONNECTED })
    end
    local bytes, ending = stream:Receive(), stream:Ending()
    if bytes ~= "" then
      callback({}, stream, { event = websocket.EVENT_MESSAGE, message = bytes })
    end
    if ending then
      if ending ~= "" then
        callback({}, stream, { event = websocket.EVENT_ERROR, message = ending })
      end
      callback({}, stream, { event = websocket.EVENT_DISCONNECTED, message = "" })
      connections[stream] = nil
      stream:Close()
    end
  end

  _G.websocket, _G.msg = websocket, { post = function() end }
  _G.socket = {
    gettime = function()
      return primitives.UnixTime() / 1000
    end,
  }
  _G.sys = {
    load_resource = function(path)
      return primitives.ReadFile(folder .. path)
    end,
    get_config_string = function()
      return "saves"
    end,
    get_save_file = function(application, name)
      return ("%s/%s/%s"):format(folder, application, name)
    end,
    load = function(path)
      return { bytes = primitives.ReadFile(path) }
    end,
    save = function(path, fields)
      primitives.WriteFile(path, fields.bytes)
    end,
  }
  package.path = folder .. "/?.lua"
  dofile(folder .. "/main/tidewire.script")
  local self = {}
  _G.init(self)
  return function()
    for stream, callback in pairs(connections) do
      deliver(stream, callback)
    end
    _G.update(self)
  end, function()
    _G.final(self)
  end
end

local function xlua()
  _G.CS = { TidewireHost = primitives }
  local tidewire = dofile(folder .. "/Assets/Resources/tidewire.lua.txt")
  tidewire.Start(folder .. "/package", folder .. "/saves")
  return tidewire.Update, tidewire.Stop
end

local isPlaying = true
function _G.Quit()
  isPlaying = false
end

local update, stop = ({ defold = defold, xlua = xlua })[engine]()
while isPlaying do
  host.awaitFrame()
  update()
end
stop()
host.awaitFrame()
