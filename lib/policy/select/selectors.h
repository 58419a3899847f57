// For each family, the configs worth pricing for a problem on a target. Ties go to the earlier one.
#pragma once

#include "kernels/families.h"

typedef LIST(Config) Configs;

typedef Configs Selector(const Problem *problem, const Target *target);

Selector select_primitives;
Selector select_tiled_gemm, select_library_gemm, select_tiled_map, select_plain_loop;
Selector select_tiled_reduce, select_tiled_scan, select_tiled_scatter, select_tiled_sort;
Selector select_tiled_attention, select_tiled_recurrence;

// The transcendentals past exp, whose code wants many registers.
static inline bool select_is_long_function(Expr node) {
  return node->op > EXPR_EXP && node->op <= EXPR_ERFC;
}
