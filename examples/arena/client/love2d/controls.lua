-- The keys walk, and the mouse aims and fires. Keys are named by their place, so WASD works on any layout.

---A press counts for this long, so that it is not lost if it is very short, or comes just before a cooldown ends.
local PRESS_SECONDS = 0.22
local ACTIONS = { space = "dash", lshift = "dash", e = "rocket", mouse1 = "fire", mouse2 = "rocket" }

---The scene keeps `heroX` and `heroY` at the player's hero, in pixels.
local Controls = { heroX = 0, heroY = 0, pressedAt = {}, isFiring = false }

---@param control string A scancode, or "mouse" and a button's number.
function Controls.Press(control)
  local action = ACTIONS[control]
  if action then
    Controls.pressedAt[action] = love.timer.getTime()
    Controls.isFiring = Controls.isFiring or action == "fire"
  end
end

local function wasPressed(action)
  return love.timer.getTime() - (Controls.pressedAt[action] or -math.huge) < PRESS_SECONDS
end

local function held(...)
  return love.keyboard.isScancodeDown(...) and 1 or 0
end

---@return HeroInput
function Controls.Read()
  local x, y = love.mouse.getPosition()
  local fire = Controls.isFiring
  Controls.isFiring = fire and love.mouse.isDown(1)
  return {
    x = held("d", "right") - held("a", "left"),
    z = held("s", "down") - held("w", "up"),
    aim = math.atan(x - Controls.heroX, y - Controls.heroY),
    fire = fire,
    rocket = wasPressed("rocket"),
    dash = wasPressed("dash"),
  }
end

return Controls
