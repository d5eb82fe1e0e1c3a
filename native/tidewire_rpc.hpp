// Joins an engine's four RPCs to tidewire's RPCComponent.lua. C++17 and Lua 5.4; see docs/engines.md.
//
// If your Lua is built as C++ and has no lua.hpp to say so, include lua.h and lauxlib.h before this file.

#pragma once

#include <cstdint>
#include <cstdio>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#ifndef lauxlib_h
#include <lua.hpp>
#endif

static_assert(LUA_VERSION_NUM == 504, "tidewire needs Lua 5.4");

namespace tidewire {

// What Lua sends. Fill `Request` on a client, the other two on the DS, and all three for the player who
// hosts a listen server. The bytes last only for the call. Each may deliver before it returns.
struct Rpcs {
  std::function<void(int32_t id, int32_t replyId, std::string_view bytes)> Request;
  std::function<void(int32_t id, int32_t replyId, int32_t error, std::string_view bytes)> Reply;
  std::function<void(int32_t id, bool unreliable, std::string_view bytes)> Push;
};

// How a call into Lua went.
struct [[nodiscard]] Result {
  bool Ok = true;
  std::string Error;

  explicit operator bool() const { return Ok; }
};

// One end of one player's connection. It may be destroyed before or after its Lua state is closed, and from
// inside one of its own RPCs.
//
// A Lua error is a longjmp where Lua is built as C. So every call into Lua is protected, and no function
// here that can raise one holds anything with a destructor.
class Component {
 public:
  explicit Component(Rpcs rpcs) : rpcs_(std::make_shared<const Rpcs>(std::move(rpcs))) {}
  Component(const Component&) = delete;
  Component& operator=(const Component&) = delete;

  ~Component() {
    if (link_ == nullptr) return;
    link_->owner = nullptr;
    if (lua_checkstack(main_, 2)) luaL_unref(main_, LUA_REGISTRYINDEX, reference_);
  }

  // Makes the component's Lua object, as an instance of RPCComponent.lua.
  Result Create(lua_State* state, const char* module = "RPCComponent") {
    return Protect(state, 0, [this, module](lua_State* L) {
      lua_newtable(L);
      lua_newtable(L);
      lua_getglobal(L, "require");
      lua_pushstring(L, module);
      lua_call(L, 1, 1);
      lua_setfield(L, -2, "__index");
      lua_setmetatable(L, -2);
      Adopt(L);
    });
  }

  // Pops the Lua object that the engine has made for the component, as UnLua does, and gives it the RPCs.
  Result Bind(lua_State* state) {
    return Protect(state, 1, [this](lua_State* L) { Adopt(L); });
  }

  Result BeginPlay() { return Call("ReceiveBeginPlay"); }
  Result EndPlay() { return Call("ReceiveEndPlay"); }

  Result SetUid(int32_t uid) {
    return WithObject([uid](lua_State* L) {
      lua_pushinteger(L, uid);
      lua_setfield(L, -2, "UID");
    });
  }

  // What has arrived from the other end.
  Result OnRequest(int32_t id, int32_t replyId, std::string_view bytes) {
    return Call("C2S_ReqMessageWithBytes_Lua", id, replyId, bytes);
  }
  Result OnReply(int32_t id, int32_t replyId, int32_t error, std::string_view bytes) {
    return Call("S2C_RspMessageWithBytes_Lua", id, replyId, error, bytes);
  }
  Result OnPush(int32_t id, bool unreliable, std::string_view bytes) {
    return Call(unreliable ? "S2C_NtfMessageWithBytes_UnReliable_Lua" : "S2C_NtfMessageWithBytes_Lua", id, bytes);
  }

 private:
  // A userdata, whose user value is the Lua object. Whichever of it and its owner goes first tells the other.
  struct Link {
    Component* owner;
  };

  // Takes the object on top of the stack.
  void Adopt(lua_State* L) {
    if (link_ != nullptr) luaL_error(L, "the component has a Lua object already");
    const int object = lua_gettop(L);
    auto* link = static_cast<Link*>(lua_newuserdatauv(L, sizeof(Link), 1));
    link->owner = nullptr;
    lua_pushvalue(L, object);
    lua_setiuservalue(L, -2, 1);
    lua_newtable(L);
    lua_pushcfunction(L, OnStateClosed);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    const auto give = [L, object](const char* name, lua_CFunction rpc) {
      lua_pushvalue(L, -1);
      lua_pushcclosure(L, rpc, 1);
      lua_setfield(L, object, name);
    };
    if (rpcs_->Request) give("C2S_ReqMessageWithBytes", SendRequest);
    if (rpcs_->Reply) give("S2C_RspMessageWithBytes", SendReply);
    if (rpcs_->Push) give("S2C_NtfMessageWithBytes", SendPush);
    reference_ = luaL_ref(L, LUA_REGISTRYINDEX);
    // `L` may be a coroutine, which the component outlives.
    lua_rawgeti(L, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD);
    main_ = lua_tothread(L, -1);
    link_ = link;
    link->owner = this;
  }

  static int OnStateClosed(lua_State* L) {
    auto* link = static_cast<Link*>(lua_touserdata(L, 1));
    if (link->owner != nullptr) link->owner->link_ = nullptr;
    link->owner = nullptr;
    return 0;
  }

  static int32_t CheckInt32(lua_State* L, int index) {
    luaL_checktype(L, index, LUA_TNUMBER);
    const lua_Integer value = luaL_checkinteger(L, index);
    luaL_argcheck(L, value >= INT32_MIN && value <= INT32_MAX, index, "not an int32");
    return static_cast<int32_t>(value);
  }

  static std::string_view CheckBytes(lua_State* L, int index) {
    if (lua_isnoneornil(L, index)) return "";
    luaL_checktype(L, index, LUA_TSTRING);
    size_t size = 0;
    const char* data = lua_tolstring(L, index, &size);
    return {data, size};
  }

  static int SendRequest(lua_State* L) {
    return Send(L, &Rpcs::Request, CheckInt32(L, 2), CheckInt32(L, 3), CheckBytes(L, 4));
  }
  static int SendReply(lua_State* L) {
    return Send(L, &Rpcs::Reply, CheckInt32(L, 2), CheckInt32(L, 3), CheckInt32(L, 4), CheckBytes(L, 5));
  }
  static int SendPush(lua_State* L) {
    return Send(L, &Rpcs::Push, CheckInt32(L, 2), lua_toboolean(L, 3) != 0, CheckBytes(L, 4));
  }

  template <typename Rpc, typename... Arguments>
  static int Send(lua_State* L, Rpc Rpcs::*rpc, Arguments... arguments) {
    const Component* owner = static_cast<Link*>(lua_touserdata(L, lua_upvalueindex(1)))->owner;
    if (owner == nullptr) return luaL_error(L, "the component has been destroyed");
    // The pointer is copied because the RPC may destroy the owner.
    const auto send = [&] { (std::shared_ptr<const Rpcs>(owner->rpcs_).get()->*rpc)(arguments...); };
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    char problem[256] = "an unknown exception";
    try {
      send();
      return 0;
    } catch (const std::exception& exception) {
      std::snprintf(problem, sizeof problem, "%s", exception.what());
    } catch (...) {
    }
    return luaL_error(L, "the engine's RPC threw: %s", problem);
#else
    send();
    return 0;
#endif
  }

  static void PushValue(lua_State* L, int32_t number) { lua_pushinteger(L, number); }
  static void PushValue(lua_State* L, std::string_view bytes) { lua_pushlstring(L, bytes.data(), bytes.size()); }

  template <typename... Arguments>
  Result Call(const char* method, Arguments... arguments) {
    return WithObject([&](lua_State* L) {
      lua_getfield(L, -1, method);
      if (lua_isnil(L, -1)) luaL_error(L, "the component has no %s; is it an RPCComponent?", method);
      lua_insert(L, -2);
      (PushValue(L, arguments), ...);
      lua_call(L, 1 + static_cast<int>(sizeof...(arguments)), 0);
    });
  }

  // Runs `body` with the Lua object on top of the stack.
  template <typename Body>
  Result WithObject(Body body) {
    if (link_ == nullptr) return {false, "the component has no Lua object, or its state is closed"};
    return Protect(main_, 0, [&](lua_State* L) {
      lua_rawgeti(L, LUA_REGISTRYINDEX, reference_);
      lua_getiuservalue(L, -1, 1);
      body(L);
    });
  }

  static int AddTraceback(lua_State* L) {
    luaL_traceback(L, L, luaL_tolstring(L, 1, nullptr), 1);
    return 1;
  }

  // Pops `count` values, and runs `body` in a protected call that has them on its stack.
  template <typename Body>
  static Result Protect(lua_State* L, int count, Body body) {
    const int base = lua_gettop(L) - count;
    Result result;
    if (lua_checkstack(L, 3)) {
      lua_pushcfunction(L, AddTraceback);
      lua_pushcfunction(L, RunBody<Body>);
      lua_pushlightuserdata(L, &body);
      lua_rotate(L, base + 1, 3);
      if (lua_pcall(L, count + 1, 0, base + 1) != LUA_OK) {
        result = {false, lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "an error that cannot be shown"};
      }
    } else {
      result = {false, "the Lua stack is full"};
    }
    lua_settop(L, base);
    return result;
  }

  template <typename Body>
  static int RunBody(lua_State* L) {
    (*static_cast<Body*>(lua_touserdata(L, 1)))(L);
    return 0;
  }

  std::shared_ptr<const Rpcs> rpcs_;
  Link* link_ = nullptr;
  lua_State* main_ = nullptr;
  int reference_ = LUA_NOREF;
};

}  // namespace tidewire
