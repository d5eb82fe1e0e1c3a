// Containers cross as copies: tables on one side, and the standard library's types on the other.

#pragma once

#include <array>
#include <optional>

#include "scalars.hpp"
#include "scratch.hpp"
#include "table_errors.hpp"

namespace tidewire::bind {

// Whether the array argument at `index`, which has `size` items, has as many as C++ will be told.
inline bool hasItems(Call& call, int index, lua_Integer count, std::size_t size) {
  if (fits(count, size)) return true;
  if (call.reasons && count > 0 && lua_istable(call.L, index)) {
    lua_pushfstring(call.L, " has only %I of %I items", static_cast<lua_Integer>(size), count);
    recordReason(call, index, false);
  }
  return false;
}

// Pushes a part of `Whole`, moving it out only if the whole is a temporary.
template <class Codec, class Whole, class Part>
void pushPart(Call& call, Part& part, Origin origin) {
  luaL_checkstack(call.L, WorkingSlots, nullptr);
  if constexpr (std::is_lvalue_reference_v<Whole>) Codec::push(call, std::as_const(part), {origin.owner});
  else Codec::push(call, std::move(part), {origin.owner});
}

struct Table {
  int index;
  std::size_t size;

  bool matchTable(Call& call, int at) {
    index = at;
    if (!lua_istable(call.L, at) || !lua_checkstack(call.L, 2 * WorkingSlots)) return false;
    size = static_cast<std::size_t>(lua_rawlen(call.L, at));
    return true;
  }

  template <class Item>
  bool matchItem(Call& call, std::size_t position) const {
    lua_rawgeti(call.L, index, static_cast<lua_Integer>(position + 1));
    const bool matches = Item().match(call, lua_gettop(call.L));
    if (!matches && call.reasons) {
      lua_pushinteger(call.L, static_cast<lua_Integer>(position + 1));
      lua_insert(call.L, -2);
      recordBadItem(call, index, position == 0);
      lua_pop(call.L, 1);
    }
    lua_pop(call.L, 1);
    return matches;
  }

  // An entry under any key but 1 to `last` would be lost.
  bool matchKeys(Call& call, std::size_t last) const {
    for (lua_pushnil(call.L); lua_next(call.L, index); lua_pop(call.L, 1)) {
      if (lua_isinteger(call.L, -2) && static_cast<lua_Unsigned>(lua_tointeger(call.L, -2)) - 1 < last)
        continue;
      if (call.reasons) recordBadKey(call, index);
      lua_pop(call.L, 2);
      return false;
    }
    return true;
  }

  template <class Item>
  bool matchItems(Call& call, int at) {
    if (!matchTable(call, at) || !matchKeys(call, size)) return false;
    for (std::size_t position = 0; position < size; position++) {
      if (!matchItem<Item>(call, position)) return false;
    }
    return true;
  }

  template <class Item>
  decltype(auto) getItem(Call& call, std::size_t position) const {
    struct Pop {
      lua_State* L;
      ~Pop() { lua_pop(L, 1); }
    } pop{call.L};
    lua_rawgeti(call.L, index, static_cast<lua_Integer>(position + 1));
    Item item{};
    item.match(call, lua_gettop(call.L));
    return item.get(call);
  }
};

// `vector`, `deque`, `list` and the sets.
template <class T, class Item>
struct Sequence : Table {
  bool match(Call& call, int at) { return matchItems<Item>(call, at); }
  T get(Call& call) const {
    T result;
    for (std::size_t position = 0; position < size; position++) {
      if constexpr (std::is_same_v<T, std::vector<typename T::value_type>>)
        result.push_back(getItem<Item>(call, position));
      else result.insert(result.end(), getItem<Item>(call, position));
    }
    return result;
  }
  template <class From>
  static void push(Call& call, From&& result, Origin origin) {
    lua_createtable(call.L, static_cast<int>(std::size(result)), 0);
    lua_Integer position = 0;
    for (auto&& item : result) {
      pushPart<Item, From>(call, item, origin);
      lua_rawseti(call.L, -2, ++position);
    }
  }
};

// `std::array`, which also stands in for a parameter or a field of `T[N]`.
template <class T, class Item>
struct Array : Sequence<T, Item> {
  bool match(Call& call, int at) {
    if (!Sequence<T, Item>::match(call, at)) return false;
    if (this->size == std::tuple_size_v<T>) return true;
    if (call.reasons) recordBadLength(call, at);
    return false;
  }
  T get(Call& call) const {
    T result{};
    for (std::size_t position = 0; position < result.size(); position++) {
      result[position] = this->template getItem<Item>(call, position);
    }
    return result;
  }
};

template <class T, class Item, std::size_t N>
void assign(T (&target)[N], const std::array<Item, N>& items) {
  for (std::size_t position = 0; position < N; position++) {
    if constexpr (std::is_array_v<T>) assign(target[position], items[position]);
    else target[position] = items[position];
  }
}

// The memory behind a pointer that comes with a count. Copies share it, so that a receiver can be given one.
template <class T>
struct Items {
  std::shared_ptr<T[]> memory;
  std::size_t count = 0;

  // A null pointer.
  Items() = default;
  explicit Items(std::size_t length) : count(length) {
    if constexpr (std::is_arithmetic_v<T>) {
      // The count may be of vectors or matrices, and not of numbers. A canary then shows that C++ wrote more.
      constexpr std::size_t MaxNumbersInItem = 16;
      memory.reset(new T[length > SIZE_MAX / 256 ? length : MaxNumbersInItem * length + CanaryBytes]);
      std::memset(std::fill_n(data(), length, T()), CanaryByte, CanaryBytes);
    } else {
      memory.reset(new T[length]());
    }
  }
  T* data() const { return memory.get(); }
  std::size_t size() const { return count; }
  T* begin() const { return data(); }
  T* end() const { return data() + count; }
  bool isIntact() const { return !std::is_arithmetic_v<T> || !memory || isCanaryIntact(end(), CanaryBytes); }
};

template <class T, class Item, bool IsNullable = false>
struct Buffer : Sequence<Items<T>, Item> {
  bool isNull;

  bool match(Call& call, int at) {
    isNull = IsNullable && lua_isnil(call.L, at);
    // Any count may come with a null.
    if (isNull) this->size = SIZE_MAX;
    return isNull || Sequence<Items<T>, Item>::match(call, at);
  }
  Items<T> get(Call& call) const {
    if (isNull) return {};
    Items<T> result(this->size);
    for (std::size_t position = 0; position < this->size; position++) {
      result.data()[position] = this->template getItem<Item>(call, position);
    }
    return result;
  }
  static void push(Call& call, const Items<T>& result, Origin origin) {
    if (result.memory) Sequence<Items<T>, Item>::push(call, result, origin);
    else lua_pushnil(call.L);
  }
};

// Keeps a buffer's memory allocated as long as the receiver lives.
inline void keepMemory(Call& call, int receiver, const std::shared_ptr<const void>& memory) {
  using Share = std::shared_ptr<const void>;
  lua_State* L = call.L;
  Share* share = ::new (lua_newuserdatauv(L, sizeof(Share), 0)) Share;
  if (luaL_newmetatable(L, "tidewire.bind.memory")) {
    lua_pushcfunction(L, [](lua_State* inner) {
      static_cast<Share*>(lua_touserdata(inner, 1))->reset();
      return 0;
    });
    lua_setfield(L, -2, "__gc");
  }
  lua_setmetatable(L, -2);
  *share = memory;
  keep(call, receiver, lua_gettop(L));
  lua_pop(L, 1);
}

template <class T, class Key, class Item>
struct Map : Table {
  // Stops at the first pair that does not fit.
  template <class Visit>
  bool eachPair(Call& call, Visit visit) const {
    const int top = lua_gettop(call.L);
    for (lua_pushnil(call.L); lua_next(call.L, index); lua_settop(call.L, top + 1)) {
      Key key{};
      Item item{};
      const bool isKey = key.match(call, top + 1);
      if (!isKey || !item.match(call, top + 2)) {
        if (call.reasons) isKey ? recordBadItem(call, index, false) : recordBadKey(call, index);
        lua_settop(call.L, top);
        return false;
      }
      visit(key, item);
    }
    return true;
  }

  bool match(Call& call, int at) {
    return matchTable(call, at) && eachPair(call, [](Key&, Item&) {});
  }
  T get(Call& call) const {
    T result;
    eachPair(call, [&](Key& key, Item& item) { result.emplace(key.get(call), item.get(call)); });
    return result;
  }
  template <class From>
  static void push(Call& call, From&& result, Origin origin) {
    lua_createtable(call.L, 0, static_cast<int>(result.size()));
    for (auto& pair : result) {
      pushPart<Key, const T&>(call, pair.first, origin);
      pushPart<Item, From>(call, pair.second, origin);
      lua_rawset(call.L, -3);
    }
  }
};

template <class T, class First, class Second>
struct Pair : Table {
  bool match(Call& call, int at) {
    return matchTable(call, at) && matchKeys(call, 2) && matchItem<First>(call, 0) &&
           matchItem<Second>(call, 1);
  }
  T get(Call& call) const { return T(getItem<First>(call, 0), getItem<Second>(call, 1)); }
  template <class From>
  static void push(Call& call, From&& result, Origin origin) {
    lua_createtable(call.L, 2, 0);
    pushPart<First, From>(call, result.first, origin);
    lua_rawseti(call.L, -2, 1);
    pushPart<Second, From>(call, result.second, origin);
    lua_rawseti(call.L, -2, 2);
  }
};

// A string argument of a virtual method, from the length or the end that comes with it. It is empty for a
// null.
template <class Char, class Extent>
std::optional<std::basic_string_view<Char>> measuredText(const Char* text, Extent extent) {
  if (!text) return std::nullopt;
  std::ptrdiff_t size = 0;
  if constexpr (std::is_pointer_v<Extent>) size = extent ? extent - text : -1;
  else size = static_cast<std::ptrdiff_t>(extent);
  // By convention a null end or a negative length means that a zero ends the string.
  if (size < 0) return text;
  return std::basic_string_view<Char>(text, static_cast<std::size_t>(size));
}

template <class T, class Item>
struct Optional {
  Item item;
  bool isGiven;

  bool match(Call& call, int at) {
    isGiven = !lua_isnil(call.L, at);
    return !isGiven || item.match(call, at);
  }
  void prepare(Call& call) {
    if (isGiven) bind::prepare(call, item);
  }
  T get(Call& call) const { return isGiven ? T(item.get(call)) : T(); }
  template <class From>
  static void push(Call& call, From&& result, Origin origin) {
    if (result) pushPart<Item, From>(call, *result, origin);
    else lua_pushnil(call.L);
  }
};

}  // namespace tidewire::bind
