-- A stream whose work is a coroutine. Each `Receive` resumes it, and returns what it yields or returns.
-- An error that it raises is the stream's problem.

---@param work fun(...): string?
---@return tidewire.Stream
return function(work, ...)
  local arguments = table.pack(...)
  local thread = coroutine.create(function()
    return work(table.unpack(arguments, 1, arguments.n))
  end)
  local stream, ending = {}, nil

  function stream:Receive()
    if ending then
      return ""
    end
    local ok, result = coroutine.resume(thread)
    if not ok then
      ending = tostring(result)
    elseif coroutine.status(thread) == "dead" then
      ending = ""
    end
    return ok and result or ""
  end

  function stream:Status()
    return 0
  end

  function stream:Ending()
    return ending
  end

  function stream:Close()
    ending = ending or "it was closed"
  end

  return stream
end
