-- A package on the disk with its releases: carries out what the core's updater asks for, and opens what that finds.

local Json = require("tidewire.std.json")
local core = require("tidewire.client.portable.native")
local createMap = require("tidewire.core.native").createMap
local createVerify = require("tidewire.standalone.signatures")
local expectPrimitives = require("tidewire.standalone.primitives")
local openStore = require("tidewire.standalone.store")
local tools = require("tidewire.native.adapter").tools

---Anything smaller is hashed at once, which is too quick to delay a frame.
local BACKGROUND_HASH_BYTES = 64 * 1024

---A version of the game, ready to run. It is also the core's `Edit`.
---@class tidewire.OpenedVersion
---@field files table The core's map of all the files except the assets.
---@field schema table
---@field settings table
---@field readAsset fun(path: string): string?, string? The bytes; or nil, with the problem if the version has such an asset.

---@param primitives tidewire.Primitives
---@param scheduler table
---@param streams table
---@param options tidewire.NativeOptions
---@param random fun(): integer
---@return table? package
---@return string? problem
return function(primitives, scheduler, streams, options, random)
  local function readPackage(path)
    return primitives.ReadFile(options.Package .. "/" .. path)
  end

  local described = {}
  for path, read in pairs({
    [core.PACKAGE_PATH] = core.readPackageInfo,
    [core.MANIFEST_PATH] = core.readManifest,
  }) do
    local text = readPackage(path)
    local parsed = text and read(text) or { problem = "is missing" }
    if not parsed.ok then
      return nil, ("%s/%s %s"):format(options.Package, path, parsed.problem)
    end
    described[path] = parsed.value
  end
  local info = described[core.PACKAGE_PATH]

  local takesUpdates = info.keys[1] ~= nil
  if takesUpdates then
    expectPrimitives(primitives, "updates")
    assert(options.Data, "the options need the folder Data, since this package takes updates")
  end
  local storeFolder = options.Data and options.Data .. "/" .. info.game:gsub("[^%w-]", "_")
  local host = openStore(primitives, scheduler, streams, storeFolder or "", takesUpdates)
  host.length, host.join, host.toText, host.fromText = tools.size, table.concat, tools.toText, tools.fromText
  host.now, host.random = primitives.UnixTime, random
  host.verify = createVerify(primitives, scheduler)

  function host.slice(bytes, from, to)
    return bytes:sub(from + 1, to)
  end

  function host.after(seconds, task)
    local timer = scheduler:after(seconds, task)
    return function()
      scheduler:cancel(timer)
    end
  end

  function host.fetch(request, listener)
    return streams.fetch(info.updatesUrl .. request.path, request.from, listener)
  end

  function host.readPackage(path, done)
    done(readPackage(path))
  end

  function host.hash(bytes, done)
    if #bytes < BACKGROUND_HASH_BYTES or not primitives.Digest then
      return done(primitives.Sha256(bytes))
    end
    streams.await(primitives.Digest(bytes), done)
  end

  function host.gunzip(bytes, size, done)
    streams.await(primitives.Gunzip(bytes, size), done)
  end

  ---@param version table The core's `Version`.
  ---@return tidewire.OpenedVersion? opened Nil if it is damaged, which only the package can be.
  local function open(version)
    local files, assets = createMap(), {}
    for _, file in ipairs(version.files) do
      if file.bytes then
        files:set(file.path, file.bytes)
      else
        assets[file.path] = file
      end
    end
    local hasSchema, schema = pcall(Json.Decode, files:get(core.PROTOCOL_PATH))
    local hasSettings, settings = pcall(Json.Decode, files:get(core.CLIENT_SETTINGS_PATH))
    if not hasSchema or not hasSettings then
      return nil
    end
    return {
      files = files,
      schema = schema,
      settings = settings,
      readAsset = function(path)
        local file = assets[path]
        if not file then
          return nil
        end
        local bytes = file.packagePath and readPackage(file.packagePath)
          or primitives.ReadFile(host.pathOf(file.hash))
        if not bytes then
          return nil, "its file is missing"
        elseif not file.packagePath and primitives.Sha256(bytes) ~= file.hash then
          -- Removing the damaged file makes the next start fetch it again.
          primitives.RemoveFile(host.pathOf(file.hash))
          return nil, "its file is damaged"
        end
        return bytes
      end,
    }
  end

  return {
    info = info,
    manifest = described[core.MANIFEST_PATH],
    folder = storeFolder,
    host = host,
    open = open,
  }
end
