// A scan takes as long as its bytes do, unless its blocks wait for one tile after another.
#include <math.h>

#include "kernels/scan/tiles.h"
#include "policy/cost/access.h"
#include "policy/cost/models.h"
#include "policy/cost/work.h"
#include "support/numbers.h"

static double streaming_us(const Schedule *schedule, const Problem *problem) {
  const Fold *fold = &problem->scan.fold;
  Work steps = work_of(schedule, problem, fold->step, fold->count);
  Work outputs = work_of_outputs(schedule, problem);
  double nodes = (double)problem_points(problem, SCAN_RANK) * (3 * steps.nodes + outputs.nodes);
  return fmax(work_memory_us(schedule->target, steps.bytes + outputs.bytes, outputs.written) *
                  SCAN_SLOWDOWN,
              work_arithmetic_us(schedule->target, nodes));
}

// A thread has few loads in flight, and they are neighbours of its warp's only in columns.
static double cost_of_loop(const Schedule *schedule, const Problem *problem) {
  enum { LOADS_IN_FLIGHT = 4 };
  double waste = problem->extents[SCAN_INNER] < schedule->target->lanes ? 4 : 1.5;
  return LATENCY_US + (double)problem->extents[SCAN_ALONG] * LATENCY_US / LOADS_IN_FLIGHT +
         streaming_us(schedule, problem) * waste;
}

// For every slot of every tile, inside the space or not. A run of items takes a shuffle for each
// doubling of the lanes along its chain, and two more.
static double tiles_us(const Schedule *schedule, const Problem *problem, TiledScanConfig config) {
  const Target *target = schedule->target;
  ScanTiles tiles;
  scan_tiles(problem, target, config, &tiles);
  double warps = (double)(scan_tile_groups(&tiles) * tiles.counts[SCAN_ALONG]) * config.warps;
  int items = layout_registers(&tiles.layout), axis = scan_vector_axis(problem);
  int steps = __builtin_popcount(bases_on_axes(&tiles.layout.threads, AXIS_BIT(SCAN_ALONG)) &
                                 (target->lanes - 1));
  Accesses accesses = {.turns = warps * items / layout_run(&tiles.layout, SCAN_ALONG, items) *
                                (steps ? steps + 2 : 0) * problem->scan.fold.count};

  int64_t bytes = shunt_type_bytes(problem->outputs[0].value->type);
  int64_t pitch = problem->extents[axis] * bytes, access = config.vector * bytes;
  int64_t abreast = min64(tiles.shape.sizes[axis] / config.vector, target->lanes);
  Request request = {(double)target->lanes / (double)abreast, min64(abreast * access, pitch), pitch,
                     max64(min64(pitch & -pitch, abreast * access), access)};
  if (problem_points(problem, SCAN_RANK) == problem->extents[axis])
    request.alignment = abreast * access;
  double inside = (double)problem_points(problem, SCAN_RANK) * (double)bytes /
                  (request.pieces * (double)request.piece_bytes);
  access_load(&accesses, request, warps * items / config.vector);
  access_store(&accesses, request, inside);
  return access_beside_us(access_time_us(target, accesses, 1), streaming_us(schedule, problem));
}

// Where the end of a chain cuts a vector, its last tile is moved an item at a time.
static double cut_tile_us(const Problem *problem, TiledScanConfig config) {
  bool is_cut =
      scan_vector_axis(problem) == SCAN_ALONG && problem->extents[SCAN_ALONG] % config.vector;
  return is_cut ? CUT_ITEM_US * (double)(problem->extents[SCAN_ALONG] % config.tile_along) : 0;
}

// Whether a tile has short pieces of many rows, which lie in different pages of memory.
static bool takes_pieces(const Problem *problem, TiledScanConfig config) {
  enum { SHORT_BYTES = 512 };
  if (problem->extents[SCAN_INNER] > 1)
    return config.tile_inner < problem->extents[SCAN_INNER];
  return config.tile_along < problem->extents[SCAN_ALONG] &&
         config.tile_along <= SHORT_BYTES / shunt_type_bytes(problem->outputs[0].value->type);
}

// Blocks run in waves. One that has too few to keep memory busy waits for each tile in turn.
static double cost_of_walk(const Schedule *schedule, const Step *step, TiledScanConfig config) {
  enum { THREAD_REGISTERS = 64, MOST_BLOCKS = 32 };
  const Target *target = schedule->target;
  double blocks = (double)tile_facts(step->kernel)->items;
  double wave =
      target->compute_units *
      (double)min64(max64(target->unit_registers / THREAD_REGISTERS / step->launch.threads, 1),
                    MOST_BLOCKS);
  double block_us = tiles_us(schedule, step->problem, config) / blocks *
                    (takes_pieces(step->problem, config) ? COLUMN_SLOWDOWN : 1);
  double waiting_us =
      (double)ceil_div(step->problem->extents[SCAN_ALONG], config.tile_along) * SCAN_TILE_US;
  double rest = fmod(blocks, wave);
  return floor(blocks / wave) * fmax(wave * block_us, waiting_us) +
         (rest > 0 ? work_overlapped_us(rest * block_us, waiting_us) : 0);
}

// The last tile ends after all others, and a small one soon after.
static double cost_of_looking(const Schedule *schedule, const Step *step, TiledScanConfig config) {
  enum { USUAL_ITEMS = 32 };
  double items = (double)config.tile_along * config.tile_inner / step->launch.threads;
  return LOOK_BACK_US * fmin(items / USUAL_ITEMS, 1) +
         1.02 * tiles_us(schedule, step->problem, config);
}

double cost_of_scan(const Schedule *schedule, const Step *step, const Config *whole_config) {
  if (step->job == JOB_LOOP)
    return cost_of_loop(schedule, step->problem);
  TiledScanConfig config = whole_config->tiled_scan;
  return cut_tile_us(step->problem, config) +
         (config.look_back ? cost_of_looking : cost_of_walk)(schedule, step, config);
}
