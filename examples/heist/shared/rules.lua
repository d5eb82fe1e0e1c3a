-- In metres, seconds and radians. Under `tidewire dev`, an edit here applies to the running game.
return {
  THIEF_SPEED = 5,
  SLOWEST_SPEED = 3.5,
  SLOWDOWN_PER_LOOT = 0.2,
  REACH = 1.1,
  CAMP_RADIUS = 2.2,

  PATROL_SPEED = 1.7,
  CHASE_SPEED = 4,
  ACCELERATION = 2,
  SIGHT_RANGE = 4.5,
  SIGHT_ANGLE = math.rad(80),
  GIVE_UP_SECONDS = 1.5,

  WORTH = { gem = 1, crown = 10 },
  RESPAWN_SECONDS = 15,
  DOOR_SECONDS = 12,

  MAX_CHAT_LENGTH = 120,
  CHAT_SECONDS = 1,
}
