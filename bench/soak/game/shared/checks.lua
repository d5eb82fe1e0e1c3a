-- Both ends report to the soak in lines of JSON.

local checks = {}

---@param event string
---@param details table
function checks.report(event, details)
  details.event = event
  print(Json.Encode(details))
end

---@param check string
---@param holds any
---@param format string
function checks.expect(check, holds, format, ...)
  if not holds then
    checks.report("fault", { check = check, text = format:format(...) })
  end
end

---Every third bot steers a predicted entity.
---@param uid integer
---@return boolean
function checks.hasHero(uid)
  return uid % 3 == 0
end

---Of many sizes, so that a cut falls inside messages too.
---@param number integer
---@return string
function checks.paddingOf(number)
  return string.char(97 + number % 26):rep(number % 50 == 0 and 20000 or number % 200)
end

---@param session integer
---@param number integer
---@return table message
function checks.numbered(session, number)
  return { session = session, number = number, padding = checks.paddingOf(number) }
end

---@param check string
---@param stream string
---@param message table
---@param last integer
---@return integer number
function checks.expectNext(check, stream, message, last)
  local number = message.number
  checks.expect(check, number == last + 1, "%s %d came after %d", stream, number, last)
  checks.expect(check, message.padding == checks.paddingOf(number), "%s %d is damaged", stream, number)
  return number
end

return checks
