-- Runs a settings window without a screen, and uses it with the mouse and the keyboard.

local imgui = require("imgui")
local ImGui, ImVec2 = imgui.ImGui, imgui.ImVec2

local context = ImGui.CreateContext()
local io = ImGui.GetIO()
io.DisplaySize, io.IniFilename = ImVec2(800, 600), nil
io.Fonts:Build()

local state = { sound = false, volume = 0, name = "Ann", level = 1, colour = { 1, 0.5, 0 } }
local corners, textWidth = {}, 0

local function frame()
  local _
  ImGui.NewFrame()
  ImGui.SetNextWindowSize(ImVec2(400, 300))
  ImGui.Begin("Settings")
  ImGui.Text("100%s %n")
  textWidth = ImGui.GetItemRectSize().x
  _, state.sound = ImGui.Checkbox("Sound", state.sound)
  corners.sound = ImGui.GetItemRectMin()
  _, state.volume = ImGui.SliderFloat("Volume", state.volume, 0, 10)
  corners.volume = ImGui.GetItemRectMin()
  _, state.name = ImGui.InputText("Name", state.name, 8)
  corners.name = ImGui.GetItemRectMin()
  _, state.level = ImGui.Combo("Level", state.level, { "easy", "hard" }, 2)
  _, state.colour = ImGui.ColorEdit3("Colour", state.colour)
  ImGui.Value("Volume", state.volume, "%.1f")
  assert(not pcall(ImGui.Value, "Volume", state.volume, "%s"), "a format of text was taken for a number")
  ImGui.End()
  ImGui.Render()
end

local function click(corner, across)
  io.MousePos = ImVec2(corner.x + across, corner.y + 5)
  for _, isDown in ipairs({ false, true, false }) do
    io.MouseDown[1] = isDown
    frame()
  end
end

frame()
frame()
click(corners.sound, 5)
click(corners.volume, 100)
click(corners.name, 100)
io:AddInputCharactersUTF8("abelle")
frame()

print(state.sound, state.volume > 0, state.name, state.level, state.colour[2])
print(textWidth == ImGui.CalcTextSize("100%s %n").x, ImGui.GetDrawData().TotalVtxCount > 100)
ImGui.DestroyContext(context)
