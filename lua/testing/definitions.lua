---@meta
-- What a game's editor is told of the globals that only tests have. src/protocol/editor/lua-testing.ts adds each
-- assertion behind each modifier, and the names of the network profiles.

---Groups tests.
---@param name string
---@param body fun()
function describe(name, body) end

---Groups tests.
---@param name string
---@param body fun()
function context(name, body) end

---Groups tests.
---@param name string
---@param body fun()
function insulate(name, body) end

---Groups tests.
---@param name string
---@param body fun()
function expose(name, body) end

---Declares a test, which may wait.
---@param name string
---@param body? fun()
function it(name, body) end

---Declares a test, which may wait.
---@param name string
---@param body? fun()
function test(name, body) end

---Declares a test, which may wait.
---@param name string
---@param body? fun()
function spec(name, body) end

---Declares a test that does not run, or ends the running one.
---@param name? string
---@param body? fun()
function pending(name, body) end

---Runs before each test of its block.
---@param hook fun()
function setup(hook) end

---Runs before each test of its block.
---@param hook fun()
function lazy_setup(hook) end

---Runs before each test of its block.
---@param hook fun()
function strict_setup(hook) end

---Runs before each test of its block.
---@param hook fun()
function before_each(hook) end

---Runs after each test of its block.
---@param hook fun()
function teardown(hook) end

---Runs after each test of its block.
---@param hook fun()
function lazy_teardown(hook) end

---Runs after each test of its block.
---@param hook fun()
function strict_teardown(hook) end

---Runs after each test of its block.
---@param hook fun()
function after_each(hook) end

---Runs when this test has ended, in whichever way.
---@param fn fun()
function finally(fn) end

---@class Test.Assert
---@field spy fun(spy: any, message?: string): Test.AssertSpy
---@field stub fun(stub: any, message?: string): Test.AssertSpy
---@field array fun(list: table): Test.Assert For `holes`.
---@field snapshot fun(self): { revert: fun(self) } Reverts the spies that are made from now on.
---@field message fun(message: string): Test.Assert
---@field register fun(self, kind: "assertion" | "matcher", name: string, fn: function, positive?: string, negative?: string)

---@type Test.Assert
assert = assert

---@class Test.Match
---@field _ table Matches anything.
match = {}

---@class Test.Spy
---@field calls { vals: any[], refs: any[] }[]
---@field returnvals { vals: any[], refs: any[] }[]
---@field called fun(self, times?: integer): boolean, integer
---@field clear fun(self): Test.Spy
---@field revert fun(self): any
---@overload fun(...: any): any

---@class Test.Answer
---@field returns fun(...: any): Test.Stub
---@field invokes fun(fn: function): Test.Stub

---@class Test.Stub: Test.Spy, Test.Answer
---@field by_default Test.Answer
---@field on_call_with fun(...: any): Test.Answer
---@overload fun(...: any): any

---@class Test.Spies
---@field new fun(fn?: function): Test.Spy
---@field on fun(owner: table, name: string): Test.Spy
---@field is_spy fun(value: any): boolean
---@overload fun(fn?: function): Test.Spy
spy = {}

---@class Test.Stubs
---@field new fun(owner?: table, name?: string, ...: any): Test.Stub
---@overload fun(owner?: table, name?: string, ...: any): Test.Stub
stub = {}

---@class Test.Mocks
---@field new fun(owner: table, withStubs?: boolean): any
---@field revert fun(mocked: table): any
---@field clear fun(mocked: table): any
---@overload fun(owner: table, withStubs?: boolean): any
mock = {}

---@class (exact) Test.Profile
---@field Delay? number Seconds each way.
---@field Jitter? number
---@field Loss? number
---@field Reordering? number
---@field BytesPerSecond? number
---@field [string] "no such option"

---@class (exact) Test.JoinOptions
---@field Room? string
---@field Kind? string
---@field Token? string
---@field Device? string Clients with the same name here share the credential of an account.
---@field Network? Test.Network
---@field [string] "no such option"

---@class (exact) Test.PlayOptions: Test.JoinOptions
---@field Host? table Functions in place of those of client/host.ts.
---@field Headless? boolean
---@field [string] "no such option"

---@class Test.Script
---@field Get fun(self, name: string): any A copy of a global, or of a local that a function uses.
---@field Run fun(self, fn: function, ...: any): any, ... Runs fn in that script, with copies of these arguments.

---@class Test.Room: Test.Script
---@field Name string

---@class Test.Client: Test.Script
---@field UID integer Of its last session.
---@field Room? string
---@field Away boolean
---@field Reason? string Why its last session or join has ended.
---@field Send fun(self, id: integer, message?: table | string): boolean, integer?
---@field Request fun(self, id: integer, message?: table | string): integer, any
---@field Await fun(self, id: integer, accepts?: (fun(message: any): any) | number, seconds?: number): any The next push with this id.
---@field Received fun(self, id: integer): any[] Every push with this id so far.
---@field GetEntities fun(self, kind?: string): any[]
---@field Join fun(self, options?: Client.JoinOptions): integer, string?
---@field SignIn fun(self, options: Client.SignInOptions): integer, string?
---@field LinkAccount fun(self, options: Client.LinkOptions): integer, string?
---@field SignOut fun(self, options?: Client.SignOutOptions): integer, string?
---@field Leave fun(self)
---@field Cut fun(self, seconds?: number) Breaks its connection, for this long or until Restore.
---@field Restore fun(self)
---@field Stall fun(self, seconds: number) Lets nothing pass, and tells neither end.
---@field SetNetwork fun(self, network: Test.Network)

---@class Test
---@field Join fun(options?: Test.JoinOptions): Test.Client A bare client that has joined.
---@field Client fun(options?: { Network?: Test.Network, Device?: string }): Test.Client A bare client that has yet to join.
---@field Play fun(options?: Test.PlayOptions): Test.Client A client that runs client/main.lua.
---@field Room fun(name?: string): Test.Room
---@field Rooms fun(): string[]
---@field Replay fun(path: string, options?: { Seconds?: number }): Test.Room Plays a recording's players against the present scripts.
---@field WaitUntil fun(condition: (fun(): any), seconds?: number): any
---@field SetNetwork fun(network: Test.Network)
---@field SetAuthenticate fun(fn: fun(attempt: { Token: string, Room: string, Kind?: string, Address: string, Login: boolean }): { UID?: integer, Id?: string, Account?: any, Refused?: string }?)
---@field SetTime fun(time: string|number) Sets the date, as in "2030-01-06T23:59:50Z" or as os.time gives it. No time passes.
---@field SetHttp fun(fn: fun(request: { Method: string, Url: string, Headers: table<string, string>, Body: string }): integer?, (string|table)?, table?) Answers DS.Http:Request with a status, a body and headers.
---@field CallRoute fun(method: string, path: string, options?: { Headers?: table<string, string>, Body?: string|table }): DS.HttpResponse Sends an HTTP request to a service's route, and waits for the answer.
---@field SignHmac fun(secretName: string, text: string, options?: DS.HmacOptions): string A signature that DS.Http:VerifyHmac accepts.
---@field ExpectError fun(text: string) From now on a script must log an error with this text.
Test = {}
