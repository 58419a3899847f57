// For a host that shares Shunt's MLIR: it calls MLIR's C API in libshunt-mlir, and in no other
// copy. A host with an MLIR of its own passes text to compiler.h instead.
//
// Shunt loads the func, arith, math, tensor and linalg dialects into the host's context, and allows
// unregistered dialects there, since its own few ops are such.
#ifndef SHUNT_MLIR_H
#define SHUNT_MLIR_H

#include <mlir-c/IR.h>
#include <mlir-c/Pass.h>

#include "shunt/compiler.h"

// A module like shunt_module_parse's, from a copy of `source`. The copy lives in the host's
// context, which outlives it and which one thread uses at a time.
SHUNT_API shunt_status_t shunt_module_from_mlir(MlirModule source, shunt_module_t *out_module);

// Adds one of shunt_pass_name's passes, or with NULL all in order, to a manager of builtin.module.
// They keep a copy of the options, and report a failure as an MLIR diagnostic.
SHUNT_API shunt_status_t shunt_add_passes(MlirOpPassManager manager, const char *name,
                                          shunt_options_t options);

#endif
