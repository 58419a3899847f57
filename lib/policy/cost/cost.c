#include "policy/cost/cost.h"

#include <string.h>

#include "policy/cost/fitted.h"
#include "policy/cost/models.h"

static CostModel *const kernel_models[PROBLEM_KIND_COUNT] = {
    [PROBLEM_MAP] = cost_of_map,
    [PROBLEM_GEMM] = cost_of_tiled_gemm,
    [PROBLEM_REDUCE] = cost_of_reduce,
    [PROBLEM_SCAN] = cost_of_scan,
    [PROBLEM_SORT] = cost_of_sort,
    [PROBLEM_SCATTER] = cost_of_scatter,
    [PROBLEM_ATTENTION] = cost_of_attention,
    [PROBLEM_RECURRENCE] = cost_of_recurrence,
};

bool cost_is_fitted_to(const Target *target) {
  return strcmp(target->product, "h100") == 0 && !*target->unlisted;
}

double cost_of_step(const Schedule *schedule, const Step *step, const Config *config) {
  double start_us = LAUNCH_US + (step > schedule->steps.items ? GAP_US : 0);
  if (step->kind == STEP_LIBRARY_GEMM)
    return start_us + cost_of_library_gemm(schedule, step);
  if (step->kind == STEP_PRIMITIVE)
    return start_us + cost_of_primitive(schedule->target, &step->primitive);
  return start_us + kernel_models[step->problem->kind](schedule, step, config);
}
