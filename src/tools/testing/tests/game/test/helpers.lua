local helpers = {}

function helpers.ask(client, n, text)
  local errorCode, reply = client:Request(MessageEnum.E_ASK, { n = n, text = text })
  return reply and reply.n or errorCode
end

-- Uses none of what it checks. `code` must raise `text` at its own line.
function helpers.fails(code, text)
  local ok, problem = pcall(load(code, "=code"))
  if ok or not problem:find("code:1: " .. text, 1, true) then
    error(("%s: expected %q, got %s"):format(code, text, problem or "no error"), 2)
  end
end

return helpers
