-- The command line, as the options of the library and of its primitives.

local USAGE = [[
Usage: love <package> [flags]

  --server <url>     tcp://host:port or tls://host:port, in place of the package's
  --room <name>      the room to join
  --kind <name>      or the kind of room
  --token <text>     what to sign in with
  --player <number>  another player on this computer, with an account and updates of its own
  --dev <game>       take the edits that `tidewire dev` sends, and read assets from the game's folder
  --ca <file>        certificates to trust, in place of the system's
]]

local FLAGS = {
  ["--server"] = "Server",
  ["--room"] = "Room",
  ["--kind"] = "Kind",
  ["--token"] = "Token",
  ["--player"] = "Player",
  ["--dev"] = "DevFolder",
  ["--ca"] = "Certificates",
}

---@param problem string
local function refuse(problem)
  io.stderr:write(problem, "\n\n", USAGE)
  os.exit(2)
end

---@param path string
---@return boolean
local function isReadable(path)
  local file = io.open(path)
  return file ~= nil and file:close()
end

---@param words string[]
---@return table options
return function(words)
  local options = { Package = "package", Guest = true }
  -- Other words are the game's own, which it gets in `love.load`.
  for index, word in ipairs(words) do
    if FLAGS[word] then
      options[FLAGS[word]] = words[index + 1] or refuse(word .. " needs a value.")
    elseif word == "--help" then
      io.write(USAGE)
      os.exit(0)
    end
  end
  options.Data = "players/" .. ((options.Player or "1"):match("^%d+$") or refuse("--player needs a number."))
  if options.DevFolder and not isReadable(options.DevFolder .. "/client/main.lua") then
    refuse(("--dev needs a game's folder, and %s has no client/main.lua."):format(options.DevFolder))
  elseif options.Certificates and not isReadable(options.Certificates) then
    refuse(("--ca needs a file, and %s cannot be read."):format(options.Certificates))
  end
  local shipped = love.filesystem.getSourceBaseDirectory() .. "/certificates.pem"
  if not options.Certificates and love.filesystem.isFused() and isReadable(shipped) then
    options.Certificates = shipped
  end
  options.Dev = options.DevFolder and "disk:" .. options.DevFolder
  return options
end
