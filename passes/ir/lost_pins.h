// Finding the pins that a pass removes with their ops, so that the plan can name them.
#pragma once

#include <mlir-c/IR.h>

#include "support/arena.h"

// The module's attribute: a list of places, as strings.
#define LOST_PINS "shunt.lost_pins"

typedef LIST(MlirLocation) WatchedPins;

// Before a pass. It marks each pinned op with an attribute, which moves wherever the pin does.
WatchedPins lost_pins_watch(Arena *arena, MlirModule module);

// After the pass. It removes the marks, and adds to LOST_PINS the ops whose marks were gone.
void lost_pins_record(Arena *arena, MlirModule module, const WatchedPins *watched);
