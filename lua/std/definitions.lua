---@meta
-- What a game's editor is told of the libraries in this folder. The build adds each service's declared calls.

---What every class and instance has. Name it as the parent of a class that has none: ---@class Actor: Class.Object
---@class Class.Object
---@field Super any The parent class, for calling its methods: Npc.Super.Init(self). Instances do not have it.
local Object = {}

---Makes an instance, and calls its Init with these arguments.
---@generic T
---@param self T
---@return T
function Object.New(self, ...) end

function Object:Init(...) end

---@param class table
---@return boolean
function Object:IsA(class) end

---@class Class
---@overload fun(name: string, parent?: table): table
Class = {}

---Marks a table as one for all instances, where a default would be copied for each.
---@generic T: table
---@param value T
---@return T
function Class.Shared(value) end

---Returns a function that checks its arguments and then calls fn.
---@generic F: function
---@param types string[] One for each parameter but self, such as "integer" or "Actor?".
---@param fn F
---@return F
function Typed(types, fn) end

---@class Log
---@overload fun(...: any)
Log = {}

function Log.Warn(...) end

function Log.Error(...) end

---The text that the log shows for a value.
---@param value any
---@return string
function Log.Dump(value) end

---@class Json
---@field Null table Stands for null, which nil cannot do in a table.
Json = {}

---Raises an error for a value that JSON cannot hold.
---@param value any
---@param options? { Indent?: integer }
---@return string
function Json.Encode(value, options) end

---Raises an error for text that is not JSON.
---@param text string
---@return any
function Json.Decode(text) end

---Marks a table as a list, even when it is empty.
---@param value? table
---@return table
function Json.List(value) end

---Marks a table as an object, whose integer keys are written as names.
---@param value? table
---@return table
function Json.Object(value) end

---@alias Vector.Like Vector | { X: number, Y: number, Z: number }

---Metres, with Y up.
---@class Vector
---@field X number
---@field Y number
---@field Z number
---@operator add(Vector.Like): Vector
---@operator sub(Vector.Like): Vector
---@operator mul(number | Vector.Like): Vector
---@operator div(number | Vector.Like): Vector
---@operator unm: Vector
---@overload fun(x: number, y: number, z: number): Vector
---@overload fun(point?: Vector.Like): Vector
Vector = {}

---@param self Vector.Like
---@return number
function Vector.Length(self) end

---@param self Vector.Like
---@param other Vector.Like
---@return number
function Vector.Distance(self, other) end

---@param self Vector.Like
---@param other Vector.Like
---@return number
function Vector.Dot(self, other) end

---@param self Vector.Like
---@param other Vector.Like
---@return Vector
function Vector.Cross(self, other) end

---The same direction with the length 1. The zero vector stays zero.
---@param self Vector.Like
---@return Vector
function Vector.Normalized(self) end

---@param self Vector.Like
---@param other Vector.Like
---@param fraction number 0 gives this vector, and 1 the other.
---@return Vector
function Vector.Lerp(self, other, fraction) end
