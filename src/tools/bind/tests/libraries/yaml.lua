-- Reads a config, changes it and writes it again.

local YAML = require("yaml").YAML

local config = YAML.Load("name: Ann\nstats: {hp: 10, size: 2}\nitems: [sword, rope]")
print(config.name:as_string(), config["stats"].hp:as_int(), config.items[1]:as_string())
print(config.misspelt:IsDefined(), config.misspelt:as_int(7), config.stats:Index("size"):as_int())

local entry, last = config.stats:begin(), config.stats["end"](config.stats)
while entry ~= last do
  local pair = entry:Dereference()
  print(pair.first:as_string(), pair.second:as_int())
  entry:Increment()
end

config.stats.hp = 30
config.title = "Sir"
config.items:push_back("lamp")
print(YAML.Dump(config))

local out = YAML.Emitter()
print((out << YAML.BeginMap << YAML.Key << "level" << YAML.Value << 30 << YAML.EndMap):c_str())
print(select(2, pcall(config.name.as_int, config.name)):match("bad conversion"))
print(select(2, pcall(YAML.Load, "[1, 2")):match("end of sequence"))
