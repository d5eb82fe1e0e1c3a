// What each system binds. The work in it is next to nothing, so the time is the binding's.

#pragma once

struct Vec {
  Vec(double across, double up) : x(across), y(up) {}
  double x, y;
};

class Entity {
 public:
  virtual ~Entity() {}
  int id() const { return number; }

 private:
  int number = 7;
};

class Actor : public Entity {};

class Player : public Actor {
 public:
  int heal(int amount) { return health = amount + 1; }
  double move(double distance) { return distance; }
  double move(double across, double up) { return across + up; }
  double move(const Vec& step) { return step.x + step.y; }
  Vec position() const { return Vec(1, 2); }
  Entity* target() { return &enemy; }
  Entity* stranger() { return &crowd()[seen++ % CROWD]; }

 private:
  static const unsigned CROWD = 1 << 20;
  static Entity* crowd() {
    static Entity* all = new Entity[CROWD];
    return all;
  }
  unsigned seen = 0;
  int health = 0;
  Entity enemy;
};
