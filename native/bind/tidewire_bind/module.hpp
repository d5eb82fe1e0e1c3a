// Builds a module's tables in a Lua state.

#pragma once

#include <string_view>

#include "enums.hpp"
#include "metamethods.hpp"

namespace tidewire::bind {

class Loader {
 public:
  Loader(lua_State* thread, const Module& described) : L(thread), module(described) {}

  // Leaves the module's table on the stack.
  void load() {
    luaL_checkversion(L);
    luaL_checkstack(L, 2 * WorkingSlots, nullptr);
    lua_newtable(L);
    moduleTable = lua_gettop(L);
    lua_newtable(L);
    memory = lua_gettop(L);
    lua_newtable(L);
    ownMembers = lua_gettop(L);
    createState();
    for (std::size_t id = 0; id < module.scopes.size; id++) createMembers(state->classes[id]);
    for (std::size_t id = 0; id < module.scopes.size; id++) createTables(state->classes[id]);
    for (std::size_t id = 0; id < module.scopes.size; id++) addExtend(state->classes[id]);
    for (const Alias& alias : module.aliases) addAlias(alias);

    lua_pushlightuserdata(L, state);
    lua_setfield(L, memory, "state");
    lua_pushvalue(L, moduleTable);
    lua_setfield(L, memory, "module");
    lua_settop(L, moduleTable);
  }

 private:
  lua_State* L;
  const Module& module;
  State* state = nullptr;
  int moduleTable = 0;
  // The registry's entry for the module, which holds every allocation.
  int memory = 0;
  // For each class, the members that it declares itself.
  int ownMembers = 0;

  template <class T>
  T* allocate(std::size_t count) {
    void* bytes = std::memset(lua_newuserdatauv(L, count * sizeof(T), 0), 0, count * sizeof(T));
    lua_rawseti(L, memory, static_cast<lua_Integer>(lua_rawlen(L, memory)) + 1);
    return static_cast<T*>(bytes);
  }

  int ref() { return luaL_ref(L, LUA_REGISTRYINDEX); }

  void pushTableWith(const char* key, const char* value) {
    lua_newtable(L);
    lua_pushstring(L, value);
    lua_setfield(L, -2, key);
  }

  void setStateFunction(int table, const char* key, lua_CFunction function) {
    lua_pushlightuserdata(L, state);
    lua_pushcclosure(L, function, 1);
    lua_setfield(L, table, key);
  }

  void setFinalizer(int index, lua_CFunction function) {
    lua_newtable(L);
    setStateFunction(lua_gettop(L), "__gc", function);
    lua_setmetatable(L, index);
  }

  static int close(lua_State* L) {
    State& closing = *static_cast<State*>(lua_touserdata(L, lua_upvalueindex(1)));
    if (closing.handle) **closing.handle = nullptr;
    delete std::exchange(closing.handle, nullptr);
    return 0;
  }

  static int detectWhetherLuaThrows([[maybe_unused]] lua_State* L) {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
    State& probed = *static_cast<State*>(lua_touserdata(L, 1));
    try {
      lua_error(L);
    } catch (...) {
      probed.luaThrows = true;
      throw;
    }
#endif
    return 0;
  }

  void createState() {
    state = allocate<State>(1);
    state->module = &module;
    state->onError = [](const char* message) {
      std::fprintf(stderr, "error in a Lua callback: %s\n", message);
    };
    state->classes = allocate<Class>(module.scopes.size);
    for (state->mask = 7; state->mask < 4 * module.scopes.size;) state->mask = 2 * state->mask + 1;
    state->byMetatable = allocate<Class*>(state->mask + 1);
    pushRef(L, LUA_RIDX_MAINTHREAD);
    state->main = lua_tothread(L, -1);
    newBox(L, 0, 2).isAnchored = true;
    state->rootRef = ref();
    lua_newtable(L);
    state->sharedRef = ref();
    lua_newtable(L);
    state->dynamicTypesRef = ref();
    pushTableWith("__mode", "k");
    state->weakKeysRef = ref();

    lua_pushvalue(L, memory);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &module);
    setFinalizer(memory, close);
    state->handle = new StateHandle(std::make_shared<State*>(state));
    lua_newtable(L);
    setFinalizer(lua_gettop(L), sweepShared);
    lua_pushcfunction(L, detectWhetherLuaThrows);
    lua_pushlightuserdata(L, state);
    lua_pcall(L, 1, 0, 0);

    pushTableWith("__mode", "v");
    for (std::size_t id = 0; id < module.scopes.size; id++) {
      Class& type = state->classes[id];
      type.scope = module.scopes.first[id];
      type.id = static_cast<int>(id);
      state->hasContents |= type.scope->contents != nullptr;
      lua_newtable(L);
      lua_pushvalue(L, -2);
      lua_setmetatable(L, -2);
      type.indexRef = ref();
      lua_newtable(L);
      type.metatable = lua_topointer(L, -1);
      *state->slotOf(type.metatable) = &type;
      type.metatableRef = ref();
    }
    lua_settop(L, ownMembers);
  }

  // Pushes the table at a dotted path, making those that are missing.
  void pushPath(std::string_view path) {
    lua_pushvalue(L, moduleTable);
    while (!path.empty()) {
      const std::string_view name = path.substr(0, path.find('.'));
      path.remove_prefix(name.size() < path.size() ? name.size() + 1 : name.size());
      lua_pushlstring(L, name.data(), name.size());
      lua_pushvalue(L, -1);
      if (lua_rawget(L, -3) != LUA_TTABLE) {
        lua_pop(L, 1);
        lua_newtable(L);
        lua_pushvalue(L, -2);
        lua_pushvalue(L, -2);
        lua_rawset(L, -5);
      }
      lua_replace(L, -3);
      lua_pop(L, 1);
    }
  }

  void createMembers(const Class& type) {
    Entry* entry = allocate<Entry>(type.scope->members.size);
    lua_newtable(L);
    for (const Member& member : type.scope->members) {
      *entry = {state, type.scope, &member};
      if (member.enumId >= 0) pushEnum(L, state->classes[member.enumId], member.value);
      else if (member.kind == Kind::Enumerator) lua_pushinteger(L, member.value);
      else lua_pushlightuserdata(L, entry);
      const bool isData =
          member.kind == Kind::Field || member.kind == Kind::Variable || member.name[0] == '[';
      if (member.kind != Kind::Enumerator && !isData) lua_pushcclosure(L, dispatch, 1);
      lua_setfield(L, -2, member.name);
      entry++;
    }
    lua_rawseti(L, ownMembers, type.id);
  }

  void rawSet(int table, const char* key, int value) {
    lua_pushstring(L, key);
    lua_pushvalue(L, value);
    lua_rawset(L, table);
  }

  // Stack indices.
  struct Tables {
    int metatable, members, statics, variables, staticMetatable;
    bool hasFields = false;
  };

  void addMembers(Tables& tables, const Class& from, bool isInherited) {
    lua_rawgeti(L, ownMembers, from.id);
    const int value = lua_gettop(L) + 1;
    for (const Member& member : from.scope->members) {
      lua_getfield(L, value - 1, member.name);
      if (member.kind == Kind::Constructor) {
        if (!isInherited) rawSet(tables.staticMetatable, "__call", value);
      } else if (member.kind == Kind::Operator && member.name[0] != '[') {
        rawSet(tables.metatable, member.name, value);
      } else {
        if (member.kind == Kind::Constant) lua_call(L, 0, 1);
        const bool isData = lua_islightuserdata(L, value);
        tables.hasFields |= isData;
        rawSet(tables.members, member.name, value);
        if (member.kind == Kind::Variable) rawSet(tables.variables, member.name, value);
        else if (!isData) rawSet(tables.statics, member.name, value);
      }
      lua_pop(L, 1);
    }
    lua_pop(L, 1);
  }

  void setAccessor(int table, const char* key, lua_CFunction function, int members, const Scope& scope) {
    lua_pushvalue(L, members);
    lua_pushlightuserdata(L, eraseType(&scope));
    lua_pushcclosure(L, function, 2);
    lua_setfield(L, table, key);
  }

  // Inherited members are copied in, so that a look-up is one step at any depth.
  void createTables(Class& type) {
    const Scope& scope = *type.scope;
    const int base = lua_gettop(L);
    Tables tables{base + 1, base + 2, base + 5, base + 3, base + 4};
    pushRef(L, type.metatableRef);
    for (int count = 0; count < 3; count++) lua_newtable(L);
    if (scope.path) pushPath(scope.path);
    else lua_newtable(L);

    const bool isClass = scope.traits.size > 0;
    if (isClass) setAccessor(tables.staticMetatable, "__call", refuseConstruction, tables.variables, scope);
    for (std::size_t left = scope.ancestors.size; left > 0; left--) {
      addMembers(tables, state->classes[scope.ancestors.first[left - 1].id], true);
    }
    addMembers(tables, type, false);
    setAccessor(tables.staticMetatable, "__index", readMember, tables.variables, scope);
    setAccessor(tables.staticMetatable, "__newindex", assignStatic, tables.variables, scope);
    lua_pushvalue(L, tables.staticMetatable);
    lua_setmetatable(L, tables.statics);

    const bool isTrampoline = scope.extends >= 0;
    if (isTrampoline || tables.hasFields) {
      setAccessor(tables.metatable, "__index", isTrampoline ? readSubclassMember : readMember, tables.members,
                  scope);
    } else {
      rawSet(tables.metatable, "__index", tables.members);
    }
    setAccessor(tables.metatable, "__newindex", isTrampoline ? assignSubclassMember : assignMember,
                tables.members, scope);
    setStateFunction(tables.metatable, "__tostring", toString);
    if (scope.traits.destruct || scope.traits.layout == Layout::Heap)
      setStateFunction(tables.metatable, "__gc", finalize);
    lua_pushstring(L, scope.name);
    rawSet(tables.metatable, "__name", lua_gettop(L));
    rawSet(tables.metatable, "__metatable", lua_gettop(L));

    if (scope.traits.layout == Layout::Enum) {
      setEnumFunctions(tables.metatable, EnumMetamethods, type);
      setEnumFunctions(tables.staticMetatable, EnumTableMetamethods, type);
    }
    lua_settop(L, base);
  }

  void setEnumFunctions(int table, const luaL_Reg* functions, Class& type) {
    lua_pushvalue(L, table);
    lua_pushlightuserdata(L, &type);
    lua_pushlightuserdata(L, state);
    luaL_setfuncs(L, functions, 2);
    lua_pop(L, 1);
  }

  void addExtend(const Class& type) {
    if (type.scope->extends < 0) return;
    pushPath(state->classes[type.scope->extends].scope->path);
    const int statics = lua_gettop(L);
    lua_rawgeti(L, ownMembers, type.id);
    lua_getfield(L, -1, "()");
    lua_pushcclosure(L, extend, 1);
    rawSet(statics, "Extend", lua_gettop(L));
    lua_settop(L, statics - 1);
  }

  void addAlias(const Alias& alias) {
    const std::string_view path = alias.path;
    const std::size_t name = path.rfind('.') + 1;
    pushPath(path.substr(0, name));
    pushPath(state->classes[alias.id].scope->path);
    rawSet(lua_gettop(L) - 1, alias.path + name, lua_gettop(L));
    lua_pop(L, 2);
  }
};

// Pushes a field of the module's entry in the registry. Pushes nothing if the module is not loaded.
inline bool pushLoaded(lua_State* L, const Module& module, const char* key) {
  const int top = lua_gettop(L);
  const bool isLoaded =
      lua_rawgetp(L, LUA_REGISTRYINDEX, &module) == LUA_TTABLE && lua_getfield(L, -1, key) != LUA_TNIL;
  if (isLoaded) lua_remove(L, -2);
  else lua_settop(L, top);
  return isLoaded;
}

// Opening it again gives the same table, as objects must keep their classes.
inline int open(lua_State* L, const Module& module) {
  if (!pushLoaded(L, module, "module")) Loader(L, module).load();
  return 1;
}

}  // namespace tidewire::bind
