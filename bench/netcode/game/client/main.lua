local Hero = require("hero")

Timer.Every(1, function()
  print(("resimulated %d"):format(Hero.resimulated))
  Hero.resimulated = 0
end)
