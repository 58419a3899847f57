// From a user's file to a module.
#pragma once

#include <mlir-c/IR.h>

#include "support/arena.h"

typedef struct Source {
  const char *name; // For locations.
  const char *bytes;
  size_t size;
  int first_line;  // The line of the file that `bytes` starts on, from 1.
  bool is_trusted; // Bytecode is refused without this, since MLIR's reader can crash on it.
} Source;

// Takes StableHLO text, pretty or generic, and upstream dialects as text or bytecode. StableHLO
// arrives as unregistered ops in generic form, so the context must allow those. Each op of a text
// knows its line and column there, beside any location that the text gave it.
shunt_status_t syntax_parse(Arena *arena, MlirContext context, Source source,
                            MlirModule *out_module);
