-- Places a model in the world, and projects one of its points onto the screen.

local glm = require("math3d").glm
local vec3, vec4, mat4 = glm.vec3, glm.vec4, glm.mat4

local function show(v)
  local function round(number)
    return math.floor(number * 1000 + 0.5) / 1000
  end
  print(round(v.x), round(v.y), round(v.z))
end

local a, b = vec3(3, 0, 4), vec3(0, 1, 0)
show(2 * a + b - vec3(1) / 2)
show(glm.cross(a, b))
show(-glm.normalize(a))
a.g = 12
print(glm.length(a), glm.dot(a, b), a == vec3(3, 12, 4), a[2])

local model = glm.rotate(glm.translate(mat4(1), vec3(1, 2, 0)), glm.radians(90), b)
local world = model * vec4(vec3(0, 0, 1), 1)
show(vec3(world))
show(glm.inverse(model) * world)
show(model[3])

local camera = glm.perspective(glm.radians(90), 1, 1, 9) * glm.lookAt(vec3(0, 0, 4), vec3(0), b)
local clip = camera * world
show(clip / clip.w)
