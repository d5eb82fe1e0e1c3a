// The codecs of strings. A Lua string is bytes to a `char` string, and UTF-8 to a wide one.

#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "scalars.hpp"

namespace tidewire::bind {

// A wide string is UTF-16 or UTF-32, by the size of its characters.
template <class Char>
constexpr bool isWide =
    std::is_same_v<Char, wchar_t> || std::is_same_v<Char, char16_t> || std::is_same_v<Char, char32_t>;

constexpr bool isSurrogate(char32_t point) { return point >= 0xD800 && point < 0xE000; }

// Passes each code unit to `put`. Returns false if the text is not UTF-8.
template <class Char, class Put>
bool decodeUtf8(std::string_view text, Put put) {
  constexpr char32_t least[] = {0, 0x80, 0x800, 0x10000};
  for (std::size_t position = 0; position < text.size();) {
    char32_t point = static_cast<unsigned char>(text[position++]);
    const unsigned following = point < 0xC0 ? 0 : point < 0xE0 ? 1 : point < 0xF0 ? 2 : 3;
    if ((point >= 0x80 && following == 0) || point >= 0xF8 || following > text.size() - position)
      return false;
    if (following > 0) point &= 0x3Fu >> following;
    for (unsigned count = 0; count < following; count++) {
      const auto byte = static_cast<unsigned char>(text[position++]);
      if ((byte & 0xC0) != 0x80) return false;
      point = point << 6 | (byte & 0x3Fu);
    }
    if (point < least[following] || point > 0x10FFFF || isSurrogate(point)) return false;
    if (sizeof(Char) == 2 && point >= 0x10000) {
      put(static_cast<Char>(0xD7C0 + (point >> 10)));
      point = 0xDC00 + (point & 0x3FF);
    }
    put(static_cast<Char>(point));
  }
  return true;
}

// In a wide string, a unit that is no character becomes U+FFFD.
template <class Char>
void pushText(lua_State* L, const Char* text, std::size_t size) {
  if constexpr (!isWide<Char>) {
    lua_pushlstring(L, reinterpret_cast<const char*>(text), size);
  } else {
    constexpr char32_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    luaL_Buffer buffer;
    luaL_buffinit(L, &buffer);
    for (const Char* const end = text + size; text != end;) {
      auto point = static_cast<char32_t>(*text++);
      if (point >> 10 == 0xD800 >> 10 && text != end && static_cast<char32_t>(*text) >> 10 == 0xDC00 >> 10)
        point = ((point - 0xD7C0) << 10) + (static_cast<char32_t>(*text++) & 0x3FF);
      if (isSurrogate(point) || point > 0x10FFFF) point = 0xFFFD;
      int following = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
      luaL_addchar(&buffer, static_cast<char>(leads[following] | point >> 6 * following));
      while (following-- > 0)
        luaL_addchar(&buffer, static_cast<char>(0x80 | (point >> 6 * following & 0x3F)));
    }
    luaL_pushresult(&buffer);
  }
}

// Pushes the text before the first zero of an array, or all of it.
template <class Char>
void pushUpToZero(lua_State* L, const Char* text, std::size_t capacity) {
  pushText(L, text, static_cast<std::size_t>(std::find(text, text + capacity, Char()) - text));
}

// What the codecs of strings share.
template <class Char>
struct Text {
  std::string_view bytes;
  // The length in units of `Char`.
  std::size_t size;
  // The characters with a zero after them. A wide string has none until `prepare` has run.
  const Char* data;
  int index;

  bool match(Call& call, int at) {
    if (lua_type(call.L, at) != LUA_TSTRING) return false;
    const char* start = lua_tolstring(call.L, at, &size);
    bytes = {start, size};
    index = at;
    if constexpr (isWide<Char>) {
      size = 0;
      return decodeUtf8<Char>(bytes, [&](Char) { size++; });
    } else {
      data = static_cast<const Char*>(static_cast<const void*>(start));
      return true;
    }
  }

  void copyTo(Char* target) const {
    if constexpr (isWide<Char>) decodeUtf8<Char>(bytes, [&](Char unit) { *target++ = unit; });
    else std::memcpy(target, bytes.data(), size);
  }

  // Replaces the argument with a userdata that has the wide characters. The ownership rules then keep that
  // alive for as long as C++ may point into it, as they would keep the string.
  void prepare([[maybe_unused]] Call& call) {
    if constexpr (isWide<Char>) {
      if (index == 0) return;
      auto* units = static_cast<Char*>(lua_newuserdatauv(call.L, (size + 1) * sizeof(Char), 0));
      copyTo(units);
      units[size] = 0;
      data = units;
      lua_replace(call.L, index);
    }
  }
};

// A `std::basic_string` or a `std::basic_string_view`.
template <class T>
struct String : Text<typename T::value_type> {
  using Char = typename T::value_type;
  static constexpr bool isCopied = isWide<Char> && !std::is_trivially_destructible_v<T>;

  void prepare([[maybe_unused]] Call& call) {
    if constexpr (!isCopied) Text<Char>::prepare(call);
  }
  T get(Call&) const {
    if constexpr (isCopied) {
      T result(this->size, Char());
      this->copyTo(result.data());
      return result;
    } else {
      return T(this->data, this->size);
    }
  }
  static void push(Call& call, const T& result, Origin) { pushText(call.L, result.data(), result.size()); }
};

// A `std::filesystem::path`, whose own string is wide on Windows.
template <class T>
struct Path : String<typename T::string_type> {
  T get(Call& call) const { return T(String<typename T::string_type>::get(call)); }
  static void push(Call& call, const T& result, Origin) {
    pushText(call.L, result.c_str(), result.native().size());
  }
};

// Takes nil only where the header itself passes null, as few functions expect it.
template <class Char = char, bool IsNullable = false>
struct CString : Text<Char> {
  bool match(Call& call, int at) {
    return Text<Char>::match(call, at) || (IsNullable && lua_isnil(call.L, at));
  }
  const Char* get(Call&) const { return this->data; }
  static void push(Call& call, const Char* result, Origin) {
    if (result) pushText(call.L, result, std::char_traits<Char>::length(result));
    else lua_pushnil(call.L);
  }
};

// A string that C++ gives as two pointers.
template <class Char>
void pushRange(Call& call, const Char* begin, const Char* end) {
  if (begin && end >= begin) pushText(call.L, begin, static_cast<std::size_t>(end - begin));
  else lua_pushnil(call.L);
}

// Copies two string arguments into one block, the second after the first. Their names do not say whether they
// are two strings or the ends of one, and now C++ stays within the block either way.
template <class First, class Second>
void placeTogether(Call& call, First& first, Second& second) {
  if (!first.data || !second.data) return;
  call.leave();
  auto* block = static_cast<char*>(lua_newuserdatauv(call.L, first.size + second.size + 2, 0));
  call.enter();
  first.data = static_cast<char*>(std::memcpy(block, first.data, first.size + 1));
  second.data = static_cast<char*>(std::memcpy(block + first.size + 1, second.data, second.size + 1));
  lua_copy(call.L, -1, first.index);
  lua_replace(call.L, second.index);
}

// A `Char*` that C++ fills or edits.
template <class Char>
struct TextBuffer : Text<Char> {
  // The buffer, which starts with the Lua string if one was given.
  std::basic_string<Char> make(lua_Integer capacity) const {
    std::basic_string<Char> buffer(static_cast<std::size_t>(capacity), Char());
    if (this->size > 0) this->copyTo(buffer.data());
    return buffer;
  }
  static void push(Call& call, const std::basic_string<Char>& result, Origin) {
    pushUpToZero(call.L, result.data(), result.size());
  }

  // Where nothing tells C++ the capacity, it gets far more than any text needs. Only touched pages cost
  // memory.
  struct Unbounded {
    std::shared_ptr<Char[]> memory;
    std::size_t capacity;
    Char* data() const { return memory.get(); }
  };
  Unbounded make() const {
    const std::size_t capacity = this->size + (1 << 20);
    Unbounded buffer{std::shared_ptr<Char[]>(new Char[capacity]), capacity};
    // C++ may write a short text without its zero.
    std::fill_n(buffer.data(), this->size + 4096, Char());
    if (this->size > 0) this->copyTo(buffer.data());
    return buffer;
  }
  static void push(Call& call, const Unbounded& result, Origin) {
    pushUpToZero(call.L, result.data(), result.capacity);
  }
};

// A field of `Char[N]`.
template <class Char, std::size_t N>
struct Chars : Text<Char> {
  bool match(Call& call, int at) { return Text<Char>::match(call, at) && this->size < N; }
  Text<Char> get(Call&) const { return *this; }
  static void push(Call& call, const Char* result, Origin) { pushUpToZero(call.L, result, N); }
};

template <class Char, std::size_t N>
void assign(Char (&target)[N], const Text<Char>& text) {
  std::fill_n(target, N, Char());
  text.copyTo(target);
}

// Whether a printf format reads at most one argument, by one of these conversions.
inline bool isNumberFormat(std::string_view format, std::string_view conversions) {
  bool hasConversion = false;
  for (std::size_t at = format.find('%'); at != format.npos; at = format.find('%', at + 1)) {
    if (format.substr(at, 2) == "%%") {
      at++;
      continue;
    }
    at = format.find_first_not_of("-+ #'0123456789.hl", at + 1);
    if (at == format.npos || conversions.find(format[at]) == conversions.npos) return false;
    if (std::exchange(hasConversion, true)) return false;
  }
  return true;
}

}  // namespace tidewire::bind
