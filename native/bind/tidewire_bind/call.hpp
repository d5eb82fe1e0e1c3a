// Every call from Lua into C++ goes through this file. Errors are raised here, after the wrapper has returned
// and its destructors have run.

#pragma once

#include <cstring>
#include <exception>

#include "state.hpp"

namespace tidewire::bind {

struct Call {
  lua_State* L;
  State& state;
  int count;
  const Member* member = nullptr;
  Call* outer = nullptr;
  // The first error of a callback or of C++, which waits in the registry until the wrapper has returned.
  int errorRef = LUA_NOREF;
  // Set only on the way to an error: the index of a table from each table that did not fit to the reason.
  int reasons = 0;
  // Set from the second try at the overloads on: 2.0 is an integer, and an integer is a typed enum's value.
  bool allowsConversion = false;
  // Set for the third try: a string or a number converts to a class that has an implicit constructor for it.
  bool allowsConstruction = false;
  bool hasCalledBase = false;
  bool hasReportedError = false;

  // `leave` must come before anything that may raise a Lua error, which would leave `active` dangling.
  void leave() { state.active = outer; }
  void enter() { state.active = this; }
  bool hasFailed() const { return errorRef != LUA_NOREF; }

  // Takes the error from the top of `thread`.
  void failWithTop(lua_State* thread) {
    if (hasFailed()) return lua_pop(thread, 1);
    lua_pushcfunction(thread, [](lua_State* inner) {
      lua_pushinteger(inner, luaL_ref(inner, LUA_REGISTRYINDEX));
      return 1;
    });
    lua_insert(thread, -2);
    errorRef =
        lua_pcall(thread, 1, 1, 0) == LUA_OK ? static_cast<int>(lua_tointeger(thread, -1)) : LUA_REFNIL;
    lua_pop(thread, 1);
  }

  void fail(const char* text) {
    lua_pushcfunction(L, [](lua_State* inner) {
      const char* name = static_cast<const char*>(lua_touserdata(inner, 1));
      lua_pushfstring(inner, "%s: %s", name, static_cast<const char*>(lua_touserdata(inner, 2)));
      return 1;
    });
    lua_pushlightuserdata(L, eraseType(member ? member->name : "callback"));
    lua_pushlightuserdata(L, eraseType(text));
    lua_pcall(L, 2, 1, 0);
    failWithTop(L);
  }

  // Runs `work`, and turns a C++ exception into this call's error.
  template <class Work>
  int guard(Work&& work) {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    try {
      return work();
    } catch (const std::exception& error) {
      fail(error.what());
    } catch (void*) {
      // Lua built as C++ throws a pointer to a type of its own.
      if (state.luaThrows) {
        leave();
        throw;
      }
      fail("C++ threw a pointer");
    } catch (const char* text) {
      fail(text);
    } catch (...) {
      fail("C++ threw something that is no std::exception");
    }
    return Failed;
#else
    return work();
#endif
  }

  // Runs `work` on a copy of the stack, where running out of memory cannot jump over the caller's
  // destructors.
  template <class Work>
  int protect(Work work) {
    return protect([](void* context) { return (*static_cast<Work*>(context))(); }, &work);
  }

  int protect(int (*work)(void*), void* context) {
    struct Job {
      Call& call;
      int (*work)(void*);
      void* context;
    } job{*this, work, context};
    const int top = lua_gettop(L);
    if (!lua_checkstack(L, top + WorkingSlots)) {
      errorRef = LUA_REFNIL;
      return Failed;
    }
    lua_pushcfunction(L, [](lua_State* inner) {
      Job& running = *static_cast<Job*>(lua_touserdata(inner, -1));
      lua_pop(inner, 1);
      const int results = running.call.guard([&] { return running.work(running.context); });
      return results < 0 ? 0 : results;
    });
    for (int index = 1; index <= top; index++) lua_pushvalue(L, index);
    lua_pushlightuserdata(L, &job);
    if (lua_pcall(L, top + 1, LUA_MULTRET, 0) == LUA_OK) return lua_gettop(L) - top;
    failWithTop(L);
    return Failed;
  }

  // Runs work that has no results under `protect`, and returns whether the call is still free of errors.
  template <class Work>
  bool attempt(Work work) {
    Call* const active = state.active;
    protect([&] {
      work();
      return 0;
    });
    state.active = active;
    return !hasFailed();
  }

  void pushError() {
    if (errorRef == LUA_REFNIL)
      return void(lua_pushliteral(L, "an error without a message, or not enough memory"));
    pushRef(L, errorRef);
    luaL_unref(L, LUA_REGISTRYINDEX, errorRef);
    errorRef = LUA_NOREF;
  }
};

// A member, as one state's closures and field tables point to it.
struct Entry {
  State* state;
  const Scope* scope;
  const Member* member;
};

// Pushes why the value at `index` did not fit, if it is a table with a reason, and else nil.
inline bool pushReason(const Call& call, int index) {
  lua_pushvalue(call.L, index);
  return lua_rawget(call.L, call.reasons) != LUA_TNIL;
}

// Pushes a description of a value that was refused.
inline const char* describe(const Call& call, int index) {
  lua_State* L = call.L;
  if (pushReason(call, index)) {
    const char* reason = lua_tostring(L, -1);
    const char* words = lua_pushfstring(L, reason[0] == '[' ? "table whose %s" : "table that%s", reason);
    lua_remove(L, -2);
    return words;
  }
  lua_pop(L, 1);
  if (const Box* box = call.state.boxAt(L, index)) {
    const char* format = box->isDead       ? "%s that was destroyed"
                         : !box->isAlive() ? "%s whose owner is gone"
                         : box->isConst    ? "const %s"
                                           : "%s";
    return lua_pushfstring(L, format, box->type->scope->name);
  }
  if (lua_isinteger(L, index)) return lua_pushfstring(L, "integer %I", lua_tointeger(L, index));
  if (lua_type(L, index) == LUA_TNUMBER) return lua_pushfstring(L, "number %f", lua_tonumber(L, index));
  return lua_pushstring(L, luaL_typename(L, index));
}

// Raises the error for arguments that no overload takes. Recording reasons would slow every call, so the
// matching runs once more here to collect them.
inline int raiseMismatch(lua_State* L, const Entry& entry, Wrapper wrapper, int count) {
  const Member& member = *entry.member;
  const bool isConstructor = member.kind == Kind::Constructor;
  const bool isData = member.kind == Kind::Field || member.kind == Kind::Variable;
  lua_settop(L, count);
  lua_newtable(L);
  Call call{L, *entry.state, count, &member, entry.state->active};
  call.reasons = count + 1;
  call.allowsConversion = call.allowsConstruction = true;
  wrapper(call);
  call.leave();
  luaL_where(L, 1);
  if (isConstructor) lua_pushfstring(L, "%s: cannot take (", entry.scope->name);
  else lua_pushfstring(L, "%s.%s: cannot take (", entry.scope->name, member.name);
  const char* separator = "";
  for (int index = isConstructor || member.kind == Kind::Variable ? 2 : 1; index <= count; index++) {
    if (isData && index == 2) continue;
    lua_pushstring(L, separator);
    describe(call, index);
    lua_concat(L, 3);
    separator = ", ";
  }
  lua_pushliteral(L, "); expected\n  ");
  luaL_gsub(L, member.signatures, "\n", "\n  ");
  lua_concat(L, 4);
  return lua_error(L);
}

// Gives `Mismatch` if no overload takes the arguments.
inline int tryToRun(lua_State* L, const Entry& entry, Wrapper wrapper, int count) {
  State& state = *entry.state;
  Call call{L, state, count, entry.member, state.active};
  call.enter();
  const int results = call.guard([&] {
    const int first = wrapper(call);
    if (first != Mismatch) return first;
    call.allowsConversion = true;
    const int second = wrapper(call);
    if (second != Mismatch) return second;
    call.allowsConstruction = true;
    return wrapper(call);
  });
  call.leave();
  if (call.hasFailed()) {
    lua_settop(L, 0);
    call.pushError();
    return lua_error(L);
  }
  return results;
}

inline int run(lua_State* L, const Entry& entry, Wrapper wrapper, int count) {
  const int results = tryToRun(L, entry, wrapper, count);
  return results >= 0 ? results : raiseMismatch(L, entry, wrapper, count);
}

inline int dispatch(lua_State* L) {
  const Entry& entry = *static_cast<Entry*>(lua_touserdata(L, lua_upvalueindex(1)));
  return run(L, entry, entry.member->wrapper, lua_gettop(L));
}

inline const char* errorText(lua_State* L) {
  return lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "a callback raised a value that is no string";
}

// Runs `work` for C++ that Lua may not have called. Its error goes to the running call, or else to the host.
template <class Work>
bool enterLua(State& state, Work work) {
  lua_State* L = state.main;
  Call* const caller = state.active;
  if (caller && caller->hasFailed()) return false;
  if (!lua_checkstack(L, WorkingSlots)) return false;
  Call call{L, state, 0};
  struct Job {
    Call& call;
    Work& work;
  } job{call, work};
  state.active = nullptr;
  lua_pushcfunction(L, [](lua_State* inner) {
    Job& running = *static_cast<Job*>(lua_touserdata(inner, 1));
    lua_pop(inner, 1);
    running.call.guard([&] {
      running.work(running.call);
      return 0;
    });
    if (!running.call.hasFailed()) return 0;
    running.call.pushError();
    return lua_error(inner);
  });
  lua_pushlightuserdata(L, &job);
  const bool isOk = lua_pcall(L, 1, 0, 0) == LUA_OK;
  state.active = caller;
  if (isOk) return true;
  if (caller) {
    caller->failWithTop(L);
  } else {
    state.onError(errorText(L));
    lua_pop(L, 1);
  }
  return false;
}

}  // namespace tidewire::bind
