local bt = require("bullet")
local Vector = bt.btVector3

-- Nothing but the world refers to what it is built from.
local function createWorld()
  local configuration = bt.btDefaultCollisionConfiguration()
  local dispatcher = bt.btCollisionDispatcher(configuration)
  return bt.btDiscreteDynamicsWorld(
    dispatcher,
    bt.btDbvtBroadphase(),
    bt.btSequentialImpulseConstraintSolver(),
    configuration
  )
end

local world = createWorld()
world:setGravity(Vector(0, -10, 0))
world:addRigidBody(bt.btRigidBody(0, nil, bt.btStaticPlaneShape(Vector(0, 1, 0), 0)))

local Motion = bt.btMotionState:Extend({ updates = 0 })
function Motion:getWorldTransform(transform)
  transform:setIdentity()
  transform:setOrigin(Vector(0, 5, 0))
end
function Motion:setWorldTransform()
  self.updates = self.updates + 1
end

local box, inertia = bt.btBoxShape(Vector(1, 1, 1) * 0.5), Vector(0, 0, 0)
box:calculateLocalInertia(2, inertia)
local body = bt.btRigidBody(bt.btRigidBody.btRigidBodyConstructionInfo(2, Motion(), box, inertia))
body:setAngularVelocity(Vector(1, 0, 2))
world:addRigidBody(body)

for _ = 1, 120 do
  world:stepSimulation(1 / 64, 0)
  collectgarbage()
end
local matrix = body:getWorldTransform():getOpenGLMatrix()
print(("%.5f %.5f %.5f %d"):format(matrix[13], matrix[14], matrix[15], body:getMotionState().updates))

local from, to = Vector(matrix[13], 9, matrix[15]), Vector(matrix[13], -1, matrix[15])
local ray = bt.btCollisionWorld.ClosestRayResultCallback(from, to)
world:rayTest(from, to, ray)
print(
  ("%s %.5f %d"):format(
    ray.m_collisionObject == body,
    ray.m_hitPointWorld:y(),
    world:getCollisionObjectArray():size()
  )
)
