local INT32_MAX = 0x7fffffff

---The core's chance, apart from `math.random`: a game that seeds that must not put all its players in one cohort,
---nor have its own sequence disturbed. This is SplitMix64, from Lua's own seed, which differs in each process.
local state = math.random(0)

---@return integer
return function()
  state = state + 0x9e3779b97f4a7c15
  local mixed = (state ~ state >> 30) * 0xbf58476d1ce4e5b9
  mixed = (mixed ~ mixed >> 27) * 0x94d049bb133111eb
  return (mixed ~ mixed >> 31) & INT32_MAX
end
