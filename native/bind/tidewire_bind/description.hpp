// The constant tables in which generated code describes a module.

#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <typeinfo>

#if defined(TIDEWIRE_LUA_AS_CXX)
#include <lauxlib.h>
#include <lua.h>
#elif !defined(lauxlib_h)
#include <lua.hpp>
#endif

static_assert(LUA_VERSION_NUM == 504, "tidewire needs Lua 5.4");
static_assert(sizeof(lua_Integer) == 8, "tidewire needs Lua's 64-bit integers: build it without LUA_32BITS");

#if defined(_WIN32)
#define TIDEWIRE_EXPORT __declspec(dllexport)
#else
#define TIDEWIRE_EXPORT __attribute__((visibility("default")))
#endif

namespace tidewire::bind {

struct Call;
class InvalidationList;

// A wrapper returns its number of results, or one of the two codes below. It raises no Lua error while a C++
// object is alive in it, since the error would skip the destructor.
using Wrapper = int (*)(Call&);
constexpr int Mismatch = -1;
constexpr int Failed = -2;

enum class Kind { Method, Function, Operator, Constructor, Field, Variable, Constant, Enumerator };

struct Member {
  Kind kind;
  const char* name;
  const char* signatures;
  Wrapper wrapper;
  Wrapper assign = nullptr;
  lua_Integer value = 0;
  // For an enumerator of a typed enum: the id of that enum.
  int enumId = -1;
};

template <class T>
struct List {
  const T* first = nullptr;
  std::size_t size = 0;

  constexpr List() = default;
  template <std::size_t N>
  constexpr List(const T (&items)[N]) : first(items), size(N) {}
  const T* begin() const { return first; }
  const T* end() const { return first + size; }
};

enum class Layout {
  // Plain data inside the userdata. It has no finalizer, and enters the index only when C++ gets its address.
  Plain,
  Inline,
  // Made with `new`, because C++ may come to own it.
  Heap,
  // Lua only holds pointers to it, and the type may be incomplete.
  Opaque,
  // A typed enum, whose userdata hold a number and no object.
  Enum,
};

template <class T, int Id, Layout Where>
struct Bound {
  using Type = T;
  static constexpr int id = Id;
  static constexpr Layout layout = Where;
};

template <class T>
void* eraseType(T* pointer) {
  if constexpr (std::is_function_v<T>) return reinterpret_cast<void*>(pointer);
  else return const_cast<void*>(static_cast<const volatile void*>(pointer));
}

template <class T>
T* restoreType(void* pointer) {
  if constexpr (std::is_function_v<T>) return reinterpret_cast<T*>(pointer);
  else return static_cast<T*>(pointer);
}

struct Ancestor {
  int id;
  bool isVirtual;
  void* (*up)(void*);
  // Null without RTTI, and for a base that is not polymorphic.
  void* (*down)(void*);
};

template <class Derived, class Base>
constexpr Ancestor ancestor(bool isVirtual) {
  using D = typename Derived::Type;
  using B = typename Base::Type;
  Ancestor result{Base::id, isVirtual, [](void* p) -> void* { return static_cast<B*>(static_cast<D*>(p)); },
                  nullptr};
#if defined(__cpp_rtti) || defined(_CPPRTTI)
  if constexpr (std::is_polymorphic_v<B>) {
    result.down = [](void* p) -> void* { return dynamic_cast<D*>(static_cast<B*>(p)); };
  }
#endif
  return result;
}

struct Traits {
  Layout layout = Layout::Opaque;
  std::size_t size = 0;
  // Null if there is nothing to run.
  void (*destruct)(void*) = nullptr;
  void (*remove)(void*) = nullptr;
  const void* (*dynamicType)(void*) = nullptr;
};

template <class T, class = void>
constexpr bool canDelete = false;
template <class T>
constexpr bool canDelete<T, std::void_t<decltype(delete std::declval<T*>())>> = true;

template <class C>
constexpr Traits traits() {
  using T = typename C::Type;
  Traits result;
  if constexpr (C::layout != Layout::Opaque) {
    result.layout = C::layout;
    result.size = sizeof(T);
    if constexpr (C::layout == Layout::Heap) {
      if constexpr (canDelete<T>) result.remove = [](void* p) { delete static_cast<T*>(p); };
    } else if constexpr (std::is_destructible_v<T> && !std::is_trivially_destructible_v<T> &&
                         !std::is_abstract_v<T>) {
      result.destruct = [](void* p) { static_cast<T*>(p)->~T(); };
    }
#if defined(__cpp_rtti) || defined(_CPPRTTI)
    if constexpr (std::is_polymorphic_v<T>) {
      result.dynamicType = [](void* p) -> const void* { return &typeid(*static_cast<T*>(p)); };
    }
#endif
  }
  return result;
}

// A class, a namespace or an enum.
struct Scope {
  // The name in error messages.
  const char* name;
  // Its place under the module's table, with dots. Null if it has none.
  const char* path;
  List<Member> members;
  Traits traits = {};
  // The bases, nearest first, so that a base's member hides that of its own base.
  List<Ancestor> ancestors = {};
  // Names the objects that are destroyed with this one.
  void (*contents)(InvalidationList&, void*) = nullptr;
  // For a trampoline, the generated subclass whose virtual methods call Lua: the id of the class that it
  // extends.
  int extends = -1;
};

struct Alias {
  const char* path;
  int id;
};

struct Module {
  const char* name;
  // A class's id is its place here.
  List<const Scope*> scopes;
  List<Alias> aliases;
};

}  // namespace tidewire::bind
