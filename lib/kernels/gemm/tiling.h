// How a GEMM is cut into items of work, each a tile of the result over a part of K.
#pragma once

#include "kernels/config.h"
#include "kernels/gemm/operands.h"

enum { AXIS_SPLIT = GEMM_RANK };

typedef struct Tiling {
  TiledGemmConfig config;
  const int64_t *extents;
  int rows, columns; // Axes: M and N, or the other way round where the config swaps them.
  int sizes[GEMM_RANK];
  int64_t row_groups, column_tiles; // A group is the tiles of one cluster, one under the other.
  int64_t groups;                   // Of all batches.
  int64_t whole_groups;             // The first so many take all of K, and the rest are the tail.
  int64_t items, steps, steps_a_split;
} Tiling;

Tiling tiling_of(const Problem *gemm, TiledGemmConfig config);

static inline bool tiling_copies(TiledGemmConfig config, int side_axis) {
  return gemm_sides(config.copy_lhs, config.copy_rhs) & AXIS_BIT(side_axis);
}

// A copy is padded along K to whole steps.
static inline int64_t tiling_padded_depth(const Tiling *tiling) {
  return tiling->steps * tiling->config.tile_k;
}

// The tile of the block of this rank in a group. Groups are numbered in the order that they run.
Window tiling_place_group(Kernel *kernel, const Tiling *tiling, Expr group, Expr rank);

typedef struct Item {
  Window window;
  Expr first_step, steps;
  Expr in_tail; // The rest is for a config with a tail.
  Expr part;    // Numbers the tail's tiles of partial sums: by split, then group, then rank.
} Item;

Item tiling_place_item(Kernel *kernel, const Problem *gemm, const Tiling *tiling, Expr number);
