local ANIMALS =
  { "Otter", "Lynx", "Heron", "Gecko", "Badger", "Koala", "Puffin", "Bison", "Marten", "Ibex", "Newt" }

---@param uid integer
---@return string
return function(uid)
  return ("%s %d"):format(ANIMALS[uid % #ANIMALS + 1], uid % 100)
end
