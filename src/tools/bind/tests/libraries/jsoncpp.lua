-- Parses a saved game, changes it and writes it again.

local Json = require("json").Json

local reader, save = Json.CharReaderBuilder():newCharReader(), Json.Value()
print(reader:parse('{"name": "Ann", "size": 2, "scores": [1, 2.5]}', save))
print(save.name:asString(), save.scores[1]:asDouble(), save:Index("size"):asInt(), save:get("hp", 10):asInt())
print(save.misspelt, save:size(), save.scores:type() == Json.arrayValue)

save.name, save.alive, save.size = "Bob", true, 6
save.scores:append(6)
save.items = Json.Value(Json.arrayValue)
save.items:append("lamp")
save:Index("place").x = 0.5
print(table.concat(save:getMemberNames(), " "))

local writer = Json.StreamWriterBuilder()
writer.indentation = ""
print(Json.writeString(writer, save))

local ok, errors = reader:parse("[1, ", Json.Value())
print(ok, errors:match("Line 1, Column 5"))
