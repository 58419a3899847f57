// What the models of the tiled GEMM and of the library's share.
#pragma once

#include "kernels/schedule.h"

static const double MMA_SYNC_SHARE = 0.3; // Of the matrix rate, beside tcgen05.

bool gemm_uses_matrix_unit(const Target *target, const Gemm *gemm);

// To read each operand once, and write the results.
double gemm_memory_us(const Schedule *schedule, const Problem *problem);
