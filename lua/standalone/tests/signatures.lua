-- Prints the verdict on each signature in standard input, and whether the check was spread over several frames.
-- The argument is the library, of which this takes one module in place of its entry.

local library = assert(io.open(arg[1], "rb")):read("*a")
local entry =
  library:gsub('require%("tidewire.standalone"%)%s*$', 'require("tidewire.standalone.signatures")')
local createVerify = assert((rawget(_G, "loadstring") or load)(entry))()

local scheduler, now, nextTask = {}, 0, nil
function scheduler.now()
  now = now + 0.01
  return now
end
function scheduler:soon(task)
  nextTask = task
end

local verify = createVerify({}, scheduler)
for line in io.lines() do
  local key, signature, hex = line:match("^(%S*) (%S*) (%S*)$")
  local message = hex:gsub("..", function(digits)
    return string.char(tonumber(digits, 16))
  end)
  local frames = 1
  verify(key, signature, message, function(isGood)
    print(isGood, frames > 1)
  end)
  while nextTask do
    local task = nextTask
    nextTask, frames = nil, frames + 1
    task()
  end
end
