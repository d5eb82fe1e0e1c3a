-- A host for the compiled updater. Its digests, signatures and gunzip are tables of known answers.

local core = dofile(arg[1])
local given = dofile(arg[2])

local disk, state, tasks, downloaded = {}, "", {}, 0

local function later(task)
  table.insert(tasks, task)
  return function() end
end

local host = {
  runId = "native",
  length = string.len,
  join = table.concat,
  toText = tostring,
  fromText = tostring,
  now = function()
    return os.time() * 1000
  end,
  random = function()
    return math.random(0, 2147483647)
  end,
  slice = function(bytes, from, to)
    return bytes:sub(from + 1, to)
  end,
  after = function()
    return function() end
  end,
  fateOf = function(_, done)
    done("died")
  end,
  fetch = function(request, listener)
    return later(function()
      local body = assert(given.cdn[request.path:match("^[^?]*")])
      downloaded = downloaded + #body
      listener.onStatus(200)
      listener.onBytes(body:sub(1, 10))
      listener.onBytes(body:sub(11))
      listener.onEnd(nil)
    end)
  end,
  readPackage = function(path, done)
    done(given.package[path])
  end,
  read = function(name, done)
    done(disk[name])
  end,
  write = function(name, bytes, done)
    disk[name] = bytes
    later(done)
  end,
  remove = function(name, done)
    disk[name] = nil
    done()
  end,
  list = function(done)
    local names = {}
    for name in pairs(disk) do
      table.insert(names, name)
    end
    done(names)
  end,
  readState = function(done)
    done(state)
  end,
  swapState = function(expected, text, done)
    assert(expected == state)
    state = text
    done("swapped")
  end,
  hash = function(bytes, done)
    done(given.hashes[bytes] or "unknown")
  end,
  verify = function(_, signature, bytes, done)
    done(given.signed[signature] == bytes)
  end,
  gunzip = function(bytes, _, done)
    done(given.unzipped[bytes])
  end,
}

local function settle()
  while #tasks > 0 do
    table.remove(tasks, 1)()
  end
end

local function play(fails)
  local updater = core.createUpdater(host, {
    info = core.readPackageInfo(given.package["tidewire/package.txt"]).value,
    manifest = core.readManifest(given.package["tidewire/manifest.txt"]).value,
  })
  updater:start(function(outcome)
    print(
      outcome.version.order,
      outcome.version.files[1].bytes:sub(-3),
      updater:rolledBack(),
      outcome.problem
    )
    if fails then
      updater:failed()
    else
      updater:started(function() end)
    end
    updater:close("closed", function() end)
  end)
  settle()
end

play(false)
print(downloaded < 2000)
play(true)
play(false)
print(
  next(disk),
  core.readDemand("this server needs at least release 1800000000002"),
  core.readDemand("left")
)
io.write(state)
