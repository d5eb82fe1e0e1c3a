---Tells players, wherever they are, that their documents have changed. One who is offline reads them at the next join.
---@param ... integer
return function(...)
  for _, uid in ipairs({ ... }) do
    DS.Players:SendMessage(uid, MessageEnum.E_CHANGED, {})
  end
end
