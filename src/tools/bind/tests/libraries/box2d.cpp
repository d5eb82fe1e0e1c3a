#include <box2d/box2d.h>

#include <cstdio>

struct Listener : b2ContactListener {
  int contacts = 0;
  void BeginContact(b2Contact* contact) override {
    contacts += contact->GetFixtureB()->GetShape()->GetChildCount();
  }
};

int main() {
  Listener listener;
  b2World world(b2Vec2(0, -10));
  b2EdgeShape edge;
  edge.SetTwoSided(b2Vec2(-20, 0), b2Vec2(20, 0));
  b2BodyDef ground;
  world.CreateBody(&ground)->CreateFixture(&edge, 0);
  world.SetContactListener(&listener);

  b2PolygonShape triangle;
  const b2Vec2 corners[] = {{-1, 0}, {1, 0}, {0, 1}};
  triangle.Set(corners, 3);
  b2Body* bodies[4];
  for (int index = 1; index <= 4; index++) {
    b2BodyDef definition;
    definition.type = b2_dynamicBody;
    definition.position.Set(index / 4.0f, index * 2.0f);
    bodies[index - 1] = world.CreateBody(&definition);
    bodies[index - 1]->CreateFixture(&triangle, 1);
  }
  b2RevoluteJointDef hinge;
  hinge.Initialize(bodies[0], bodies[1], bodies[0]->GetPosition());
  auto* joint = static_cast<b2RevoluteJoint*>(world.CreateJoint(&hinge));

  for (int step = 0; step < 120; step++) world.Step(1 / 64.0f, 8, 3);
  for (b2Body* body : bodies)
    std::printf("%.6f %.6f %.6f\n", body->GetPosition().x, body->GetPosition().y, body->GetAngle());
  std::printf("%d %.6f\n", listener.contacts, joint->GetJointAngle());

  world.DestroyBody(bodies[0]);
  std::printf("%d %d %.6f\n", world.GetBodyCount(), world.GetJointCount(), bodies[1]->GetMass());
}
