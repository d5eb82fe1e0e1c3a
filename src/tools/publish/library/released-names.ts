/** What `libraryNames` gives for version 0.1.0, whose packages list no features. This never changes. */
export const RELEASED_NAMES = new Set(
  `
  Assets Assets.Read Async Class Class.Object.Init Class.Object.IsA Class.Object.New Class.Object.Super
  Class.Shared Client Client.ApplyUpdate Client.Bot Client.CheckForUpdate Client.Entity.GetPose
  Client.Entity.Heading Client.Entity.Id Client.Entity.Kind Client.Entity.Owner Client.Entity.Position
  Client.Entity.State Client.Headless Client.Join Client.Join(Kind) Client.Join(Room) Client.Join(Token)
  Client.Leave Client.Network Client.Network.RegisterMessage Client.Network.Request
  Client.Network.SendMessage Client.Network.UnRegisterMessage Client.Network.UnRegisterWithScope
  Client.Release Client.Room Client.UID Client.World Client.World.Find Client.World.GetEntities Clock
  Clock.ErrorBound Clock.IsReady Clock.Now Clock.OneWayDelay Clock.RoundTrip Json Json.Decode Json.Encode
  Json.Encode(Indent) Json.List Json.Null Json.Object Log Log.Dump Log.Error Log.Warn MessageEnum
  MessageError MessageName NetError NetError.E_BAD_MESSAGE NetError.E_BAD_REPLY NetError.E_CANCELLED
  NetError.E_DISCONNECTED NetError.E_HANDLER_ERROR NetError.E_NO_HANDLER NetError.E_QUEUE_FULL
  NetError.E_REFUSED NetError.E_TIMEOUT NetError.E_TOO_LARGE OnAway() OnBack() OnClockReady() OnDisconnect()
  OnEntityAdded() OnEntityChanged() OnEntityRemoved() OnJoin() OnReload() OnStart() OnStop() OnUpdateReady()
  Timer Timer.After Timer.Every Timer.Handle.Cancel Typed Update() Vector Vector.Cross Vector.Distance
  Vector.Dot Vector.Length Vector.Lerp Vector.Normalized Vector.X Vector.Y Vector.Z Wait arg assert
  collectgarbage coroutine coroutine.close coroutine.create coroutine.isyieldable coroutine.resume
  coroutine.running coroutine.status coroutine.wrap coroutine.yield debug debug.getinfo debug.getmetatable
  debug.setmetatable debug.traceback error getmetatable io io.flush io.open io.output io.stderr
  io.stderr.flush io.stderr.setvbuf io.stderr.write io.stdout io.stdout.flush io.stdout.setvbuf
  io.stdout.write io.type io.write ipairs load math math.abs math.acos math.asin math.atan math.ceil
  math.cos math.deg math.exp math.floor math.fmod math.huge math.log math.max math.maxinteger math.min
  math.mininteger math.modf math.pi math.rad math.random math.randomseed math.sin math.sqrt math.tan
  math.tointeger math.type math.ult next os os.clock os.date os.difftime os.exit os.getenv os.time package
  package.config package.cpath package.loaded package.path package.preload package.searchers pairs pcall
  print rawequal rawget rawlen rawset require select setmetatable string string.byte string.char string.dump
  string.find string.format string.gmatch string.gsub string.len string.lower string.match string.pack
  string.packsize string.rep string.reverse string.sub string.unpack string.upper table table.concat
  table.insert table.move table.pack table.remove table.sort table.unpack tonumber tostring type utf8
  utf8.char utf8.charpattern utf8.codepoint utf8.codes utf8.len utf8.offset warn xpcall
`
    .trim()
    .split(/\s+/),
);
