// The tile shapes that are worth trying, for each kind of instruction.
#pragma once

#include "tile/tile.h"

// Rows are the side that the instruction wants long.
typedef struct Shape {
  int rows, columns, depth_bytes, warps;
  int cluster, teams, blocks; // The last share a compute unit. 0 stands for 1.
  int most_stages;            // 0 for the menu's.
} Shape;

typedef struct Menu {
  int least_rows, least_columns, most_stages;
  int staging_bytes_a_warp; // Shared memory to leave beside the stages.
  Shape shapes[16];         // Largest first; zeros end it.
  bool free_columns;        // They may be any multiple of 16, so a short M is best put there.
  const struct Menu *raw;   // For a raw operand, or NULL.
} Menu;

const Menu *gemm_menu(const Target *target, const DotOperand *operand);
