-- The numbers that decide how the game feels, in metres and seconds. Edit one under `dev`, and it applies at once.
return {
  RADIUS = 0.5,
  SPEED = 6,
  HEALTH = 100,

  DASH_SPEED = 19,
  DASH_SECONDS = 0.18,
  DASH_COOLDOWN = 1.8,

  AMMO = 12,
  RELOAD_SECONDS = 0.8,
  SHOT_COOLDOWN = 0.2,
  SHOT_RANGE = 11,
  SHOT_DAMAGE = 18,

  ROCKETS = 3,
  ROCKET_COOLDOWN = 0.6,
  ROCKET_SPEED = 16,
  BLAST_RADIUS = 3,
  BLAST_DAMAGE = 70,

  -- A bush stops hiding a hero from enemies who are this near, and for this long after a shot or a wound.
  SPOT_DISTANCE = 2.5,
  EXPOSED_SECONDS = 1,

  RESPAWN_SECONDS = 2.5,
  SHIELD_SECONDS = 2,
  PICKUP_SECONDS = 9,
  ROUND_SECONDS = 150,
  BREAK_SECONDS = 7,
  WINNING_SCORE = 10,

  KILL_COINS = 5,
  ROUND_COINS = 10,
  WIN_COINS = 30,
  HATS = {
    { name = "cap", price = 40 },
    { name = "flower", price = 90 },
    { name = "horns", price = 160 },
    { name = "crown", price = 300 },
  },

  START_RATING = 1000,
  -- The most that one match can change a rating.
  RATING_STEP = 32,
  -- When a week of the board ends, the points of a rated match, and the coins for the first places.
  WEEK = "0 0 * * 1",
  WIN_POINTS = 3,
  ROUND_POINTS = 1,
  PRIZES = { 300, 150, 75 },

  MOST_FRIENDS = 50,
  MOST_LETTERS = 20,
  MOST_CHARACTERS = 200,
  CHAT_COOLDOWN = 1,
}
