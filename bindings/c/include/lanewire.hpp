// Lanewire for C++17: owners of handles, typed values and exceptions over lanewire.h, which is the manual of every
// call. `lanewire gen FILE --lang cpp` adds a class for each entity type and a method for each RPC.
//
// A failed call throws `lanewire::Error`. With exceptions off it prints the cause and aborts instead: there, make
// the calls whose failure you handle through lanewire.h, with an object's `handle()`.

#ifndef LANEWIRE_HPP
#define LANEWIRE_HPP

#include "lanewire/bridge.hpp"
#include "lanewire/endpoint.hpp"
#include "lanewire/entity.hpp"
#include "lanewire/event.hpp"
#include "lanewire/handle.hpp"
#include "lanewire/mesh.hpp"
#include "lanewire/scene.hpp"
#include "lanewire/schema.hpp"
#include "lanewire/value.hpp"

#endif
