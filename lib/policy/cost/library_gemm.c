// The vendor's GEMM: a roofline, with a floor for its walk along K, and its alignment cliffs.
#include <math.h>

#include "policy/cost/cost.h"
#include "policy/cost/gemm.h"
#include "policy/cost/models.h"
#include "policy/cost/work.h"
#include "support/numbers.h"
#include "tile/thread.h"

enum { LEAST_TILE = 64, USUAL_TILE = 128, FEWEST_SPLITS = 4 };

bool cost_library_is_aligned(const LibraryGemm *call) {
  const LibraryMatrix *matrices[] = {&call->lhs, &call->rhs, &call->result};
  for (int i = 0; i < COUNT_OF(matrices); i++) {
    LibraryLayout layout = library_gemm_layout(call, matrices[i]);
    if ((layout.length | layout.pitch) * shunt_type_bytes(matrices[i]->type) % BUFFER_ALIGNMENT ||
        library_gemm_alignment(call, matrices[i]) < BUFFER_ALIGNMENT)
      return false;
  }
  return true;
}

// However small its tiles, the library walks K a line at a time.
static double library_walk_us(const LibraryGemm *call, bool aligned) {
  double steps = (double)ceil_div(call->k * shunt_type_bytes(call->lhs.type), CACHE_LINE_BYTES);
  return steps * (aligned ? BLAS_STEP_US : BLAS_OLD_STEP_US);
}

// It splits K only where a single product has very few tiles, and only for narrow floats.
static double library_splits(const Target *target, const LibraryGemm *call, bool aligned) {
  double tiles = (double)(ceil_div(call->m, LEAST_TILE) * ceil_div(call->n, LEAST_TILE));
  double splits = target->compute_units / tiles;
  bool may_split = aligned && call->batch == 1 && type_is_float(call->lhs.type) &&
                   type_bits(call->lhs.type) <= 16;
  return may_split && splits >= FEWEST_SPLITS ? splits : 1;
}

// Tiles that are small enough to fill the GPU fetch much for each product.
static double library_fetch_us(const Target *target, const LibraryGemm *call) {
  double points = (double)call->batch * (double)call->m * (double)call->n;
  double area = fmin(points / target->compute_units, 2 * USUAL_TILE * USUAL_TILE);
  double side = fmin(sqrt(area), (double)min64(call->m, call->n));
  double bytes =
      points / area * (side + area / side) * (double)call->k * shunt_type_bytes(call->lhs.type);
  return BLAS_FETCH_SHARE * bytes / work_l2_rate(target);
}

static double library_rate(const Target *target, const Gemm *gemm, bool aligned) {
  double peak = cost_gemm_peak_rate(target, gemm);
  if (gemm_uses_matrix_unit(target, gemm))
    return peak * (aligned ? BLAS_SHARE : BLAS_UNALIGNED_SHARE);
  // It has f64 matrix instructions where the chip does.
  bool has_f64 = gemm->lhs->type == SHUNT_F64 && target_has(target, FEATURE_MMA_SYNC);
  return peak * (has_f64 ? 1.6 : BLAS_FMA_SHARE);
}

// It has other kernels for a side of a few rows.
static double covered_side(int64_t side) {
  return (double)round_up(side, min64(next_power_of_two(side), LEAST_TILE));
}

static bool has_many_kernels(const Gemm *gemm) {
  return type_is_float(gemm->lhs->type) && !(gemm->lhs->type == SHUNT_F32 && gemm->relaxed);
}

// Its tiles are not known, so a share of the last wave counts as idle.
double cost_of_library_gemm(const Schedule *schedule, const Step *step) {
  const Target *target = schedule->target;
  const LibraryGemm *call = &step->library_gemm;
  const Gemm *gemm = &step->problem->gemm;
  bool aligned = !gemm_uses_matrix_unit(target, gemm) || cost_library_is_aligned(call);
  double points = (double)problem_points(step->problem, AXIS_K);
  double wave = fmin(points, (double)target->compute_units * USUAL_TILE * USUAL_TILE);
  double covered = (double)call->batch * covered_side(call->m) * covered_side(call->n) +
                   wave * (has_many_kernels(gemm) ? BLAS_IDLE_SHARE : BLAS_RARE_IDLE_SHARE);
  double multiply_us = 2 * covered * (double)call->k / library_rate(target, gemm, aligned);
  double nodes = points * (work_of_outputs(schedule, step->problem).nodes + STAGING_NODES);
  double epilogue_us = BLAS_NODE_SHARE * work_arithmetic_us(target, nodes);
  double memory_us = BLAS_SLOWDOWN * gemm_memory_us(schedule, step->problem);
  double walk_us = library_walk_us(call, aligned);
  double part_us = walk_us / library_splits(target, call, aligned);
  double whole_us = work_overlapped_us(
      work_overlapped_us(multiply_us, fmax(walk_us, library_fetch_us(target, call))) + epilogue_us,
      memory_us);
  double split_us =
      work_overlapped_us(work_overlapped_us(multiply_us, part_us) + epilogue_us, memory_us);
  double drain_us =
      wave * shunt_type_bytes(call->result.type) / (L2_STORE_SHARE * target->memory_rate);
  return BLAS_START_US + (aligned ? 0 : BLAS_OLD_START_US) + LAST_DRAIN_SHARE * drain_us +
         fmin(whole_us, split_us + BLAS_SPLIT_US);
}

const char *cost_library_advantage(const Schedule *schedule) {
  const Target *target = schedule->target;
  for (int i = 0; target_has(target, FEATURE_TCGEN05) && i < schedule->steps.count; i++) {
    const Problem *problem = schedule->steps.items[i].problem;
    if (schedule->steps.items[i].kind != STEP_LIBRARY_GEMM ||
        !gemm_uses_matrix_unit(target, &problem->gemm))
      continue;
    double operations =
        2 * (double)problem_points(problem, AXIS_K) * (double)problem->extents[AXIS_K];
    double mma_sync_us =
        operations / (MMA_SYNC_SHARE * cost_gemm_peak_rate(target, &problem->gemm));
    if (mma_sync_us > schedule_predicted_us(schedule))
      return "cuBLASLt's tcgen05 kernels are faster than any on mma.sync";
  }
  return NULL;
}
