// Whether the buffers of a launch keep apart.
#pragma once

#include "runtime/walk.h"

// What is known of a program's buffers before any launch.
typedef struct Extents {
  int64_t *input_bytes, *output_bytes;
  int *donors; // For each output, the input that was donated for it, or -1.
} Extents;

shunt_status_t extents_create(const Program *program, Extents *out_extents);
void extents_destroy(Extents *extents);

// Only inputs may overlap each other, and an output may be its donor. A call that passes allocates
// nothing.
shunt_status_t overlaps_check(const Extents *extents, const Invocation *call);
