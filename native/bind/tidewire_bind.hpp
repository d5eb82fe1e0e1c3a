// The run-time half of `tidewire bind`, which generated code includes. C++17 and Lua 5.4; see docs/bind.md.

// Each module gets a copy of this file, and `#pragma once` would take two copies for two headers.
#ifndef TIDEWIRE_BIND_HPP
#define TIDEWIRE_BIND_HPP

#include "tidewire_bind/callbacks.hpp"
#include "tidewire_bind/containers.hpp"
#include "tidewire_bind/host.hpp"
#include "tidewire_bind/module.hpp"
#include "tidewire_bind/objects.hpp"
#include "tidewire_bind/scalars.hpp"
#include "tidewire_bind/scratch.hpp"
#include "tidewire_bind/text.hpp"

#endif
