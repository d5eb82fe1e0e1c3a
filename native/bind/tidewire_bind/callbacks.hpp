// From C++ into Lua: `std::function`, and the virtual methods of Lua classes. A Lua error does not unwind the
// C++ in between, which may not be written for it. C++ gets a fallback, and the error is raised once Lua's
// own call returns. Only a pointer has no fallback that is safe: see `reportBeforeNull`.

#pragma once

#include <functional>
#include <stdexcept>

#include "containers.hpp"

namespace tidewire::bind {

// An argument that is valid only during the callback.
template <class Codec>
struct Temporary : Codec {};

// An argument that Lua may replace, with an extra result.
template <class Codec>
struct Updated : Codec {};

template <class Codec>
struct Passing {
  template <class V>
  static void push(Call& call, V&& value, bool*) {
    Codec::push(call, std::forward<V>(value), {});
  }
  template <class V>
  static void update(Call&, V&, int&) {}
};

template <class Codec>
struct Passing<Temporary<Codec>> : Passing<Codec> {
  template <class V>
  static void push(Call& call, V&& value, bool* expires) {
    Codec::push(call, std::forward<V>(value), {0, expires});
  }
};

// The function, at index 2, has returned, so only the line that defines it can be named.
inline void refuseResult(Call& call, int index) {
  lua_Debug function;
  lua_pushvalue(call.L, 2);
  if (lua_isfunction(call.L, -1) && lua_getinfo(call.L, ">S", &function) && function.linedefined > 0)
    lua_pushfstring(call.L, "%s:%d: ", function.short_src, function.linedefined);
  else lua_pushliteral(call.L, "");
  const char* place = lua_tostring(call.L, -1);
  luaL_error(call.L, "%sa callback cannot return %s here", place, describe(call, index));
}

template <class Codec>
Codec matchResult(Call& call, int index) {
  Codec codec{};
  if (!codec.match(call, index)) {
    lua_newtable(call.L);
    call.reasons = lua_gettop(call.L);
    codec.match(call, index);
    refuseResult(call, index);
  }
  prepare(call, codec);
  return codec;
}

template <class Codec>
struct Passing<Updated<Codec>> : Passing<Codec> {
  template <class V>
  static void update(Call& call, V& value, int& result) {
    if (!lua_isnil(call.L, ++result)) value = matchResult<Codec>(call, result).get(call);
  }
};

inline int addTraceback(lua_State* L) {
  if (lua_type(L, 1) == LUA_TSTRING) luaL_traceback(L, L, lua_tostring(L, 1), 1);
  return 1;
}

// A callback's result, which is empty if the callback did not run or failed.
template <class R>
using CallbackResult = std::optional<std::conditional_t<
    std::is_void_v<R>, bool,
    std::conditional_t<std::is_reference_v<R>, std::reference_wrapper<std::remove_reference_t<R>>,
                       std::remove_cv_t<R>>>>;

template <class T, class = void>
constexpr bool isPointer = std::is_pointer_v<T>;
template <class T>
constexpr bool isPointer<T, std::void_t<typename T::element_type>> = true;

// Runs before a failed callback returns null. C++ may dereference the null, and crash before the error is
// raised. So this throws to unwind to Lua's call, or where that is not allowed, reports the error to the host
// first.
inline void reportBeforeNull(State& state, [[maybe_unused]] bool mayThrow) {
  Call* const caller = state.active;
  if (!caller || !caller->hasFailed() || !lua_checkstack(state.main, 1)) return;
  pushRef(state.main, caller->errorRef);
  // The registry keeps the text.
  const char* text = errorText(state.main);
  lua_pop(state.main, 1);
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
  if (mayThrow && std::uncaught_exceptions() == 0) throw std::runtime_error(text);
#endif
  if (!std::exchange(caller->hasReportedError, true)) state.onError(text);
}

template <class R>
R fallback([[maybe_unused]] const StateHandle& handle, [[maybe_unused]] bool mayThrow) {
  if constexpr (isPointer<std::decay_t<R>>) {
    if (handle && *handle) reportBeforeNull(**handle, mayThrow);
  }
  if constexpr (std::is_reference_v<R>) {
    static std::decay_t<R> nothing{};
    return nothing;
  } else {
    return R();
  }
}

// The stack holds a table to keep the result in, the function, and `self` if there is one.
template <class R, class Result, class... Codecs, class... Values>
void callLua(Call& call, CallbackResult<R>& returned, [[maybe_unused]] const void* slot, Values&&... values) {
  lua_State* L = call.L;
  constexpr int count = static_cast<int>(sizeof...(Values));
  luaL_checkstack(L, 2 * (count + WorkingSlots), nullptr);
  const int first = lua_gettop(L) + 1;
  bool expires[sizeof...(Values) + 1] = {};
  [[maybe_unused]] bool* next = expires;
  (Passing<Codecs>::push(call, std::forward<Values>(values), next++), ...);

  const int top = lua_gettop(L);
  lua_pushcfunction(L, addTraceback);
  for (int index = 2; index <= top; index++) lua_pushvalue(L, index);
  const int status = lua_pcall(L, top - 2, count + 1, top + 1);
  for (int position = 0; position < count; position++) {
    if (expires[position] && knownBox(L, first + position).storage == Storage::Borrowed)
      invalidate(L, first + position);
  }
  if (status != LUA_OK) lua_error(L);

  call.allowsConversion = true;
  [[maybe_unused]] int result = top + 1;
  if constexpr (std::is_void_v<R>) {
    returned = true;
  } else {
    result++;
    const Result codec = matchResult<Result>(call, result);
    const Box* box = call.state.boxAt(L, result);
    // C++ may have been given a pointer into it, which stays good until the next call. But a factory's caller
    // collects what it is given, so each object of Lua's gets a slot of its own.
    const bool isOwnedByLua = std::is_pointer_v<R> && box && box->storage != Storage::Borrowed;
    if (isHoldable(L, result) || lua_istable(L, result)) {
      lua_pushvalue(L, result);
      lua_rawsetp(L, 1, isOwnedByLua ? box : slot);
    }
    returned.emplace(codec.get(call));
    if (box && box->storage == Storage::Borrowed && box->type->scope->extends >= 0)
      anchor(L, call.state, result);
  }
  (Passing<Codecs>::update(call, values, result), ...);
}

// Holds a Lua function for C++, which may keep it beyond the state's end.
struct FunctionRef {
  StateHandle handle;
  int ref = LUA_NOREF;

  ~FunctionRef() {
    if (handle && *handle && lua_checkstack((*handle)->main, 2))
      luaL_unref((*handle)->main, LUA_REGISTRYINDEX, ref);
  }
};

template <class T, class Result, class... Codecs>
struct Callback;

template <class R, class... Parameters, class Result, class... Codecs>
struct Callback<std::function<R(Parameters...)>, Result, Codecs...> {
  int index;

  bool match(Call& call, int at) {
    index = at;
    return lua_isfunction(call.L, at) || lua_isnil(call.L, at);
  }

  std::function<R(Parameters...)> get(Call& call) const {
    if (lua_isnil(call.L, index)) return nullptr;
    auto held = std::make_shared<FunctionRef>();
    const bool isHeld = call.attempt([&] {
      lua_createtable(call.L, 1, 0);
      lua_pushvalue(call.L, index);
      lua_rawseti(call.L, -2, 1);
      held->ref = luaL_ref(call.L, LUA_REGISTRYINDEX);
    });
    if (isHeld && call.state.handle) held->handle = *call.state.handle;
    return [held](Parameters... values) -> R {
      // The function may replace itself while it runs.
      const std::shared_ptr<FunctionRef> running = held;
      CallbackResult<R> returned;
      if (running->handle && *running->handle) {
        enterLua(**running->handle, [&](Call& inner) {
          pushRef(inner.L, running->ref);
          lua_rawgeti(inner.L, 1, 1);
          callLua<R, Result, Codecs...>(inner, returned, running.get(), std::forward<Parameters>(values)...);
        });
      }
      if constexpr (!std::is_void_v<R>) {
        if (returned) return std::move(*returned);
        return fallback<R>(running->handle, true);
      }
    };
  }
};

// The member of a trampoline class that finds its userdata and calls the Lua methods.
class Trampoline {
 public:
  Trampoline() = default;
  Trampoline(const Trampoline&) = delete;
  Trampoline& operator=(const Trampoline&) = delete;

  ~Trampoline() {
    if (!handle || !*handle) return;
    InvalidationList invalidated((*handle)->main, **handle);
    invalidated.add(id, object);
  }

  // The new userdata is on top, and the first argument is its Lua class.
  void attach(Call& call) {
    lua_State* L = call.L;
    const Box& box = knownBox(L, -1);
    pushReferences(L, lua_gettop(L));
    lua_newtable(L);
    lua_createtable(L, 0, 1);
    lua_pushvalue(L, 1);
    lua_setfield(L, -2, "__index");
    lua_setmetatable(L, -2);
    lua_rawseti(L, -2, Fields);
    lua_pop(L, 1);
    id = box.type->id;
    object = box.object;
    if (call.state.handle) handle = *call.state.handle;
  }

  // Calls the Lua method. The result is empty if C++ should run its own version.
  template <class R, class Result, class... Codecs, class... Values>
  CallbackResult<R> call(const char* name, bool isPure, Values&&... values) const {
    CallbackResult<R> returned;
    if (!handle || !*handle) return returned;
    State& state = **handle;
    const bool wantsBase = isCallToBase(state, name);
    if (wantsBase && !isPure) return returned;
    enterLua(state, [&](Call& inner) {
      lua_State* L = inner.L;
      if (!pushKnown(L, state.classes[id], object)) return;
      pushReferences(L, 1);
      lua_rawgeti(L, 2, Fields);
      lua_replace(L, 2);
      const bool isOverridden = lua_getfield(L, 2, name) != LUA_TNIL && lua_tocfunction(L, 3) != dispatch;
      if (wantsBase || !isOverridden) {
        if (isPure)
          luaL_error(L, "%s.%s is pure virtual: the Lua class must define it", state.classes[id].scope->name,
                     name);
        return;
      }
      lua_rotate(L, 1, -1);
      callLua<R, Result, Codecs...>(inner, returned, name, std::forward<Values>(values)...);
    });
    return returned;
  }

  // The result of a pure virtual method whose Lua version failed or is missing.
  template <class R>
  R fallback(bool mayThrow) const {
    return bind::fallback<R>(handle, mayThrow);
  }

 private:
  StateHandle handle;
  int id = 0;
  void* object = nullptr;

  // Lua finds its own method first, so if it reached the wrapper of this one, it asked for the base's.
  bool isCallToBase(State& state, const char* name) const {
    Call* active = state.active;
    if (!active || active->hasCalledBase || std::strcmp(active->member->name, name) != 0) return false;
    const Box* self = active->member->kind == Kind::Method ? state.boxAt(active->L, 1) : nullptr;
    return active->hasCalledBase = self && self->object == object;
  }
};

}  // namespace tidewire::bind
