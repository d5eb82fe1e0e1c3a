// A codec converts one C++ type. `match` checks a Lua value and has no side effects, `get` then returns the
// C++ value and raises no Lua error, and `push` converts from C++ to Lua. No codec has a destructor.

#pragma once

#include <cmath>
#include <limits>
#include <string>
#include <string_view>

#include "ownership.hpp"

namespace tidewire::bind {

inline bool matchInteger(Call& call, int index, lua_Integer& value) {
  if (call.allowsConversion ? lua_type(call.L, index) != LUA_TNUMBER : !lua_isinteger(call.L, index))
    return false;
  int isExact = 0;
  value = lua_tointegerx(call.L, index, &isExact);
  return isExact;
}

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
    if (!matchInteger(call, index, value)) return false;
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
    if (lua_type(call.L, index) != LUA_TNUMBER) return false;
    value = lua_tonumber(call.L, index);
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

  bool match(Call& call, int index) { return matchInteger(call, index, value) && E::allows(value); }
  T get(Call&) const { return static_cast<T>(value); }
  static void push(Call& call, T result, Origin) {
    lua_pushinteger(call.L, static_cast<lua_Integer>(result));
  }
};

struct Bytes {
  const char* data;
  std::size_t size;

  bool match(Call& call, int index) {
    if (lua_type(call.L, index) != LUA_TSTRING) return false;
    data = lua_tolstring(call.L, index, &size);
    return true;
  }
};

// `std::string` or `std::string_view`.
template <class T>
struct String : Bytes {
  T get(Call&) const { return T(data, size); }
  static void push(Call& call, const T& result, Origin) {
    lua_pushlstring(call.L, result.data(), result.size());
  }
};

// Takes nil only where the header itself passes null, as few functions expect it.
template <class Char = char, bool IsNullable = false>
struct CString : Bytes {
  bool match(Call& call, int index) {
    data = nullptr;
    size = 0;
    return Bytes::match(call, index) || (IsNullable && lua_isnil(call.L, index));
  }
  const Char* get(Call&) const { return static_cast<const Char*>(static_cast<const void*>(data)); }
  static void push(Call& call, const char* result, Origin) { lua_pushstring(call.L, result); }
};

// A field of `char[N]`.
template <std::size_t N>
struct Chars : Bytes {
  bool match(Call& call, int index) { return Bytes::match(call, index) && size < N; }
  std::string_view get(Call&) const { return {data, size}; }
  static void push(Call& call, const char* result, Origin) {
    const std::string_view all(result, N);
    lua_pushlstring(call.L, result, all.substr(0, all.find('\0')).size());
  }
};

template <std::size_t N>
void assign(char (&target)[N], std::string_view text) {
  std::memset(target, 0, N);
  text.copy(target, N);
}

// A `char*` that C++ fills, which is as long as another argument says.
struct TextBuffer {
  static void push(Call& call, const std::string& result, Origin) { lua_pushstring(call.L, result.c_str()); }
};

// `void*`: a light userdata, or any bound object for its address.
template <class Void>
struct Address {
  void* value;

  bool match(Call& call, int index) {
    value = lua_touserdata(call.L, index);
    if (lua_isnil(call.L, index) || lua_islightuserdata(call.L, index)) return true;
    const Box* box = call.state.boxAt(call.L, index);
    if (!box || !box->isAlive() || (box->isConst && !std::is_const_v<Void>)) return false;
    value = box->object;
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
