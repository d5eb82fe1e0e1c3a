// A codec converts one C++ type. `match` checks a Lua value and has no side effects, `get` then returns the
// C++ value and raises no Lua error, and `push` converts from C++ to Lua. No codec has a destructor.

#pragma once

#include <cmath>
#include <limits>

#include "enums.hpp"

namespace tidewire::bind {

// A codec whose value needs Lua's memory has a `prepare`, which runs once its overload is chosen, and before
// any `get`. It may raise a Lua error.
template <class Codec, class = void>
constexpr bool hasPrepare = false;
template <class Codec>
constexpr bool hasPrepare<Codec, std::void_t<decltype(&Codec::prepare)>> = true;

template <class Codec>
void prepare([[maybe_unused]] Call& call, [[maybe_unused]] Codec& codec) {
  if constexpr (hasPrepare<Codec>) {
    Call* const active = call.state.active;
    call.leave();
    codec.prepare(call);
    call.state.active = active;
  }
}

// A typed enum's value converts to a number, where no overload takes the enum itself.
inline bool matchEnumAsInteger(Call& call, int index, lua_Integer& value) {
  Box* box = call.allowsConversion ? enumAt(call.state, call.L, index) : nullptr;
  if (box) value = enumNumber(*box);
  return box != nullptr;
}

inline bool matchInteger(Call& call, int index, lua_Integer& value) {
  if (call.allowsConversion ? lua_type(call.L, index) != LUA_TNUMBER : !lua_isinteger(call.L, index))
    return false;
  int isExact = 0;
  value = lua_tointegerx(call.L, index, &isExact);
  return isExact;
}

// Stands for a parameter whose value the wrapper supplies, where a script passes nil as C++ would pass null.
struct Nil {
  bool match(Call& call, int index) { return lua_isnil(call.L, index); }
};

struct Boolean {
  bool value;

  bool match(Call& call, int index) {
    value = lua_toboolean(call.L, index);
    return lua_isboolean(call.L, index);
  }
  bool get(Call&) const { return value; }
  static void push(Call& call, bool result, Origin) { lua_pushboolean(call.L, result); }
};

// With all 64 bits, an unsigned number's upper half is Lua's negative integers.
template <class T, int Bits = std::numeric_limits<T>::digits + std::is_signed_v<T>>
struct Integer {
  lua_Integer value;

  bool match(Call& call, int index) {
    if (!matchInteger(call, index, value) && !matchEnumAsInteger(call, index, value)) return false;
    if constexpr (Bits >= 64) return true;
    else if constexpr (std::is_signed_v<T>) return value >> (Bits - 1) == 0 || value >> (Bits - 1) == -1;
    else return value >> Bits == 0;
  }
  T get(Call&) const { return static_cast<T>(value); }
  static void push(Call& call, T result, Origin) {
    lua_pushinteger(call.L, static_cast<lua_Integer>(result));
  }
};

template <class T>
struct Number {
  lua_Number value;

  bool match(Call& call, int index) {
    lua_Integer integer = 0;
    if (lua_type(call.L, index) == LUA_TNUMBER) value = lua_tonumber(call.L, index);
    else if (matchEnumAsInteger(call, index, integer)) value = static_cast<lua_Number>(integer);
    else return false;
    if constexpr (sizeof(T) >= sizeof(lua_Number)) return true;
    else
      return !(std::fabs(value) > static_cast<lua_Number>((std::numeric_limits<T>::max)())) ||
             std::isinf(value);
  }
  T get(Call&) const { return static_cast<T>(value); }
  static void push(Call& call, T result, Origin) { lua_pushnumber(call.L, static_cast<lua_Number>(result)); }
};

template <class E>
struct Enum {
  using T = typename E::Type;
  lua_Integer value;

  bool match(Call& call, int index) {
    if constexpr (E::isTyped) {
      Box* box = enumAt(call.state, call.L, index);
      if (box) return box->type->id == E::id && E::allows(value = enumNumber(*box));
      if (!call.allowsConversion) return false;
    }
    return matchInteger(call, index, value) && E::allows(value);
  }
  T get(Call&) const { return static_cast<T>(value); }
  static void push(Call& call, T result, Origin) {
    if constexpr (E::isTyped) pushEnum(call.L, call.state.classes[E::id], static_cast<lua_Integer>(result));
    else lua_pushinteger(call.L, static_cast<lua_Integer>(result));
  }
};

// `void*`: a light userdata, or any bound object for its address.
template <class Void>
struct Address {
  void* value;
  // The bytes behind it, which are without limit if only C++ knows them.
  std::size_t size;

  bool match(Call& call, int index) {
    value = lua_touserdata(call.L, index);
    size = SIZE_MAX;
    if (lua_isnil(call.L, index) || lua_islightuserdata(call.L, index)) return true;
    const Box* box = call.state.boxAt(call.L, index);
    if (!box || !box->object || !box->isAlive() || (box->isConst && !std::is_const_v<Void>)) return false;
    value = box->object;
    if (box->type->scope->traits.size > 0) size = box->type->scope->traits.size;
    return true;
  }
  Void* get(Call&) const { return value; }
  static void push(Call& call, const void* result, Origin) {
    if (result) lua_pushlightuserdata(call.L, eraseType(result));
    else lua_pushnil(call.L);
  }
};

// Whether a count is within what was passed beside it.
inline bool fits(lua_Integer count, std::size_t size) {
  return count >= 0 && static_cast<std::size_t>(count) <= size;
}

}  // namespace tidewire::bind
