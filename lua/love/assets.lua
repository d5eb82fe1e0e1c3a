-- Makes LÖVE's loaders take a path such as "assets/hero.png" from the running release, or under `dev` from the game's folder.

---The functions whose first argument may be a file's path or a `FileData`, by module.
local LOADERS = {
  audio = "newSource",
  font = "newRasterizer newTrueTypeRasterizer",
  graphics = "newFont newImage newImageFont newShader setNewFont",
  image = "isCompressed newCompressedData newImageData",
  mouse = "newCursor",
  sound = "newDecoder newSoundData",
}

---@param readAsset fun(path: string): string?, string?
return function(readAsset)
  local newFileData, read = love.filesystem.newFileData, love.filesystem.read

  ---@param path any
  ---@return string? name Its path below assets/, if it is an asset's.
  local function assetName(path)
    return type(path) == "string" and path:match("^assets/(.+)") or nil
  end

  ---@param path string
  ---@return userdata
  local function loadAsset(path)
    local bytes, problem = readAsset(assetName(path))
    return newFileData(bytes or error(problem, 3), path)
  end

  for module, names in pairs(LOADERS) do
    for name in names:gmatch("%S+") do
      local loader = love[module][name]
      love[module][name] = function(...)
        if not assetName((...)) then
          return loader(...)
        end
        local data = loadAsset((...))
        return loader(data, select(2, ...))
      end
    end
  end

  function love.filesystem.read(...)
    local path, size = ...
    if not assetName(path) then
      return read(...)
    end
    local bytes, problem = readAsset(assetName(path))
    bytes = bytes and bytes:sub(1, size)
    return bytes, bytes and #bytes or problem
  end
end
