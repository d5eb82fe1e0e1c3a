-- Reload inside an engine, for the scripts that it lets us load.

local errors = require("tidewire.runtime.errors")
local compile = require("tidewire.native.compile")
local effects = require("tidewire.runtime.effects")
local scripts = require("tidewire.runtime.scripts")

local engineScripts = {}

---From now on `require` asks `read` first, and what it finds can be reloaded.
---@param read fun(name: string): string?, string? A module's text and its path; nil for one that is not the game's.
function engineScripts.UseScripts(read)
  errors.expect(read, "function", "UseScripts's argument")
  if scripts.source then
    errors.raise("UseScripts has been called already")
  end
  scripts.use({
    find = function(name)
      local text, path = read(name)
      return text, text and (path or name) or "none from Tidewire.UseScripts"
    end,
    compile = function(name)
      local text, path = read(name)
      return compile(tostring(text), path or name)
    end,
  })
end

---Reads the scripts again, and takes all of what has changed or none of it. Call it between frames.
---@return boolean reloaded
---@return string? problem
function engineScripts.Reload()
  if not scripts.source or effects.loading then
    errors.raise("Reload needs Tidewire.UseScripts first, and cannot be called while a file loads")
  end
  -- The bundle compiles this module only here, since a shipped game never reloads.
  local commit, problem = require("tidewire.reload").prepare()
  if commit then
    commit()
  end
  return commit ~= nil, problem
end

return engineScripts
