-- The places in assets/level.glb.
return {
  CAMP = Vector(-9.8, 0, 6),
  SWITCH = Vector(2.2, 2.4, -7),
  DOOR = Vector(9, 0, -3.6),
  DOOR_SIZE = Vector(3.2, 2, 0.6),
  CROWN = Vector(9, 0, -6.4),
  VAULT_RADIUS = 4.2,
  GEMS = {
    Vector(-11.5, 0.8, 0),
    Vector(-5, 0, 7),
    Vector(-8, 0, -1),
    Vector(-2.5, 0, -2.5),
    Vector(2, 0, 7.4),
    Vector(2, 0, 3.4),
    Vector(10, 0, 4.6),
    Vector(6.2, 0, -0.5),
    Vector(-10.5, 2.4, -7),
    Vector(-2.5, 2.4, -6.5),
    Vector(6, 0, -6.4),
    Vector(11.5, 0, -6.4),
  },
  PATROLS = {
    { Vector(0, 0, 3.8), Vector(-0.5, 0, -1.5), Vector(-6, 0, -1.5), Vector(-4.5, 0, 5) },
    { Vector(6, 0, 0.5), Vector(11.5, 0, 0), Vector(10.5, 0, 6.8), Vector(6, 0, 7) },
    { Vector(-8, 2.4, -6.5), Vector(0.8, 2.4, -6.3) },
  },
}
