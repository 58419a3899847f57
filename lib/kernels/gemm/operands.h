// A GEMM's factors as a matrix unit or a library reads them.
#pragma once

#include "kernels/schedule.h"

#define FORMAT_BIT(format) (UINT32_C(1) << (format))

typedef struct GemmOperands {
  union {
    struct {
      DotOperand lhs, rhs, twin;
    };
    DotOperand of[GEMM_MOST_OPERANDS];
  };
  int count;
} GemmOperands;

// Whether it is an integer of at most 8 bits, converted exactly.
bool gemm_is_byte_as_float(Expr value);

// In the narrowest of `formats` that holds them all exactly, or as nearly as the source allows.
GemmOperands gemm_operands(const Problem *gemm, const Target *target, uint32_t formats);

// The formats that the target's tiled kernels multiply.
uint32_t gemm_tiled_formats(const Target *target);

// Whether memory runs along its M or N, not along K.
bool gemm_lies_along_side(const DotOperand *operand);

// Adds a kernel that writes the operand out, with aligned rows that are padded with zeros, and
// makes the operand read that. K is contiguous if `depth_inner` or if it was. It has at least
// `extents`.
Refusal gemm_copy_operand(Schedule *schedule, DotOperand *operand, bool depth_inner,
                          const int64_t *extents);

static inline uint32_t gemm_sides(bool lhs, bool rhs) {
  return (lhs ? AXIS_BIT(AXIS_M) : 0) | (rhs ? AXIS_BIT(AXIS_N) : 0);
}

typedef struct GemmCopies {
  uint32_t sides; // A twin goes with the operand on its side.
  bool depth_inner;
  const int64_t *extents;
} GemmCopies;

// The same for several, in one kernel.
Refusal gemm_copy_operands(Schedule *schedule, GemmOperands *operands, GemmCopies copies);

// The one matrix in memory that the operand is made from, element by element, or NULL. Whatever
// else it reads, such as scales, is smaller.
Expr gemm_raw_load(const DotOperand *operand);

// The GEMM that is left to do once its operands are these.
Problem gemm_with_operands(const Problem *gemm, const GemmOperands *operands);
