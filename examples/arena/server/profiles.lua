local Rules = require("rules")

---@type DS.Collection<Profile>
return DS.Store:Collection(
  "profiles",
  { Type = "Profile", Default = { coins = 50, rating = Rules.START_RATING } }
)
