-- The file with the credential of the player's account, as the core's `CredentialStore`.

---@param primitives tidewire.Primitives
---@param streams table
---@param path? string Nil if the host has named no folder for it.
---@param log fun(level: string, text: string)
---@return table
return function(primitives, streams, path, log)
  ---What is being written, or could not be.
  ---@type string?
  local unsaved
  local isSaving = false

  ---One write at a time, so that the last one is what stays.
  local function save()
    local text = unsaved
    if not (path and primitives.WriteFile) then
      return log(
        "error",
        "The account lasts only for this run. To save it, give the client WriteFile and the folder Data."
      )
    end
    isSaving = true
    streams.await(primitives.WriteFile(path, text), function(_, problem)
      isSaving = false
      if unsaved ~= text then
        save()
      elseif problem then
        log("warn", ("The account could not be saved in %s: %s"):format(path, problem))
      else
        unsaved = nil
      end
    end)
  end

  return {
    read = function()
      return unsaved or path and primitives.ReadFile(path)
    end,
    write = function(text)
      unsaved = text
      if not isSaving then
        save()
      end
    end,
  }
end
