#include <btBulletDynamicsCommon.h>

#include <cstdio>

struct Motion : btMotionState {
  int updates = 0;
  void getWorldTransform(btTransform& transform) const override {
    transform.setIdentity();
    transform.setOrigin(btVector3(0, 5, 0));
  }
  void setWorldTransform(const btTransform&) override { updates++; }
};

int main() {
  btStaticPlaneShape plane(btVector3(0, 1, 0), 0);
  btRigidBody ground(0, nullptr, &plane);
  Motion motion;
  btBoxShape box(btVector3(1, 1, 1) * 0.5f);
  btVector3 inertia(0, 0, 0);
  box.calculateLocalInertia(2, inertia);
  btRigidBody body(btRigidBody::btRigidBodyConstructionInfo(2, &motion, &box, inertia));
  body.setAngularVelocity(btVector3(1, 0, 2));

  btDefaultCollisionConfiguration configuration;
  btCollisionDispatcher dispatcher(&configuration);
  btDbvtBroadphase broadphase;
  btSequentialImpulseConstraintSolver solver;
  btDiscreteDynamicsWorld world(&dispatcher, &broadphase, &solver, &configuration);
  world.setGravity(btVector3(0, -10, 0));
  world.addRigidBody(&ground);
  world.addRigidBody(&body);

  for (int step = 0; step < 120; step++) world.stepSimulation(1 / 64.0f, 0);
  btScalar matrix[16];
  body.getWorldTransform().getOpenGLMatrix(matrix);
  std::printf("%.5f %.5f %.5f %d\n", matrix[12], matrix[13], matrix[14], motion.updates);

  const btVector3 from(matrix[12], 9, matrix[14]), to(matrix[12], -1, matrix[14]);
  btCollisionWorld::ClosestRayResultCallback ray(from, to);
  world.rayTest(from, to, ray);
  const char* isBody = ray.m_collisionObject == &body ? "true" : "false";
  std::printf("%s %.5f %d\n", isBody, ray.m_hitPointWorld.y(), world.getCollisionObjectArray().size());
}
