// A map takes as long as its bytes or its arithmetic.
#include <math.h>

#include "policy/cost/models.h"
#include "policy/cost/work.h"

double cost_of_map(const Schedule *schedule, const Step *step, const Config *whole_config) {
  (void)whole_config;
  const Target *target = schedule->target;
  double bytes = 0, written = 0, nodes = 0, points = 0;
  for (const Problem *map = step->problem; map <= step->problem + step->further_maps; map++) {
    Work work = work_of_outputs(schedule, map);
    bytes += work.bytes;
    written += work.written;
    nodes += work.nodes * (double)problem_points(map, map->rank);
    points += (double)problem_points(map, map->rank);
  }
  bool thin = points <= (double)step->launch.blocks * step->launch.threads;
  double memory_us = work_memory_us(target, bytes, written) * (thin ? THIN_SLOWDOWN : MAP_SLOWDOWN);
  return LATENCY_US + fmax(memory_us, work_arithmetic_us(target, nodes));
}
