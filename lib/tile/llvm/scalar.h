// One scalar op as LLVM instructions. docs/numerics.md states the error bounds.
#pragma once

#include "tile/llvm/builder.h"
#include "tile/tile.h"

// `node` is a constant or one of EXPR_SCALAR_OPS, and the operands have their llvm_type. This adds
// no basic block, and never traps or yields poison: masked lanes run it on arbitrary values.
Value scalar_emit(const Builder *builder, Expr node, const Value *operands, Accuracy accuracy);

// An EXPR_NEGF for arithmetic to use. It may leave a NaN any sign, and then costs no instruction.
Value scalar_negate_number(const Builder *builder, Expr node, Value operand);
