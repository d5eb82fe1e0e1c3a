local b2 = require("box2d")

local world = b2.b2World(b2.b2Vec2(0, -10))
local edge = b2.b2EdgeShape()
edge:SetTwoSided(b2.b2Vec2(-20, 0), b2.b2Vec2(20, 0))
world:CreateBody(b2.b2BodyDef()):CreateFixture(edge, 0)

local contacts = 0
local Listener = b2.b2ContactListener:Extend()
function Listener:BeginContact(contact)
  contacts = contacts + contact:GetFixtureB():GetShape():GetChildCount()
end
world:SetContactListener(Listener())

local triangle = b2.b2PolygonShape()
triangle:Set({ b2.b2Vec2(-1, 0), b2.b2Vec2(1, 0), b2.b2Vec2(0, 1) }, 3)
local bodies = {}
for index = 1, 4 do
  local definition = b2.b2BodyDef()
  definition.type = b2.b2_dynamicBody
  definition.position:Set(index / 4, index * 2)
  bodies[index] = world:CreateBody(definition)
  bodies[index]:CreateFixture(triangle, 1)
end
local hinge = b2.b2RevoluteJointDef()
hinge:Initialize(bodies[1], bodies[2], bodies[1]:GetPosition())
local joint = world:CreateJoint(hinge)

for _ = 1, 120 do
  world:Step(1 / 64, 8, 3)
  collectgarbage()
end
for _, body in ipairs(bodies) do
  print(("%.6f %.6f %.6f"):format(body:GetPosition().x, body:GetPosition().y, body:GetAngle()))
end
print(("%d %.6f"):format(contacts, joint:GetJointAngle()))

local fixture = bodies[1]:GetFixtureList()
local shape = fixture:GetShape()
world:DestroyBody(bodies[1])
assert(
  not pcall(fixture.GetDensity, fixture)
    and not pcall(shape.GetType, shape)
    and not pcall(joint.GetType, joint)
)
print(("%d %d %.6f"):format(world:GetBodyCount(), world:GetJointCount(), bodies[2]:GetMass()))
