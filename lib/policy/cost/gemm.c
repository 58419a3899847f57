// A roofline, with what bends it for GEMMs: whole waves of tiles, the traffic from L2, the depth of
// the pipeline, and epilogues.
#include "policy/cost/gemm.h"

#include <math.h>

#include "kernels/gemm/batches.h"
#include "kernels/gemm/operands.h"
#include "kernels/gemm/tiling.h"
#include "policy/cost/cost.h"
#include "policy/cost/models.h"
#include "policy/cost/work.h"
#include "support/numbers.h"
#include "tile/thread.h"

bool gemm_uses_matrix_unit(const Target *target, const Gemm *gemm) {
  int bytes = shunt_type_bytes(gemm->lhs->type);
  return bytes <= 2 || (gemm->relaxed && target_has(target, FEATURE_MMA_SYNC));
}

static bool doubles_for_bytes(const Target *target) {
  return !(target->features & (FEATURE_MFMA_EARLY | FEATURE_WMMA));
}

double cost_gemm_peak_rate(const Target *target, const Gemm *gemm) {
  int bytes = shunt_type_bytes(gemm->lhs->type);
  if (gemm_uses_matrix_unit(target, gemm))
    return target->matrix_rate * 2 / (bytes == 1 && !doubles_for_bytes(target) ? 2 : bytes);
  if (type_is_float(gemm->lhs->type))
    return bytes == 8 ? target->f64_rate : target->f32_rate;
  return target->f32_rate * 2 / bytes;
}

double gemm_memory_us(const Schedule *schedule, const Problem *problem) {
  const Gemm *gemm = &problem->gemm;
  Work operands = work_of(schedule, problem, (Expr[]){gemm->lhs, gemm->rhs, gemm->twin},
                          1 + gemm_product_count(gemm));
  Work outputs = work_of_outputs(schedule, problem);
  return work_memory_us(schedule->target, operands.bytes + outputs.bytes, outputs.written);
}

// The share of the peak that a tile's instructions reach, given the operands that they must read.
static double tile_efficiency(const Target *target, const Gemm *gemm, double rows, double columns) {
  double reuse = rows * columns / (rows + columns);
  if (!gemm_uses_matrix_unit(target, gemm))
    return FMA_SHARE / (1 + pow(FMA_REUSE / reuse, 3));
  if (target_has(target, FEATURE_WGMMA))
    return WGMMA_SHARE / (1 + WGMMA_COLUMNS * WGMMA_COLUMNS / (columns * columns));
  // Where a newer instruction exists, mma.sync gets only part of the matrix unit.
  return (target_has(target, FEATURE_TCGEN05) ? MMA_SYNC_SHARE : 1) * reuse / (reuse + 16);
}

// What one step does to bring its operands to the instructions.
typedef struct Supply {
  double rows, columns; // With a twin's.
  double bytes;
  double threaded_side, threaded_nodes, raw_nodes;
  double clipped_rows; // That the copy engine must fill with zeros in the last step.
} Supply;

// One block's tile, and how many share a compute unit.
typedef struct Tile {
  const Schedule *schedule;
  const Problem *problem;
  const KernelFacts *facts;
  TiledGemmConfig config;
  double units, count, together;
  Work outputs; // Of the whole problem.
  Supply supply;
} Tile;

static int tile_columns(const Tile *tile) {
  return tile->config.swap ? tile->config.tile_m : tile->config.tile_n;
}

// Results leave a line of each row at a time.
static int chunk_columns(const Tile *tile) {
  return CACHE_LINE_BYTES / shunt_type_bytes(tile->problem->outputs->value->type);
}

// Rows that start inside a sector take more of them.
static double sectors_factor(Expr load) {
  View view;
  if (!expr_view(load, &view))
    return 1;
  int64_t pitches = 0;
  for (int axis = AXIS_M; axis <= AXIS_K; axis++)
    pitches |=
        view.strides.along[axis] > 1 ? view.strides.along[axis] * shunt_type_bytes(view.type) : 0;
  return pitches % SECTOR_BYTES ? OFF_SECTOR_SLOWDOWN : 1;
}

static Supply supply_of(const Tile *tile) {
  const Gemm *gemm = &tile->problem->gemm;
  TiledGemmConfig config = tile->config;
  Expr operands[] = {gemm->lhs, gemm->rhs, gemm->twin};
  int sides[] = {AXIS_M, AXIS_N, gemm->twin_side};
  Supply supply = {0};
  for (int i = 0, fetches = 0; i <= gemm_product_count(gemm); i++) {
    bool is_left = (sides[i] == AXIS_N) == config.swap;
    double side = sides[i] == AXIS_M ? config.tile_m : config.tile_n;
    double elements = side * config.tile_k;
    double nodes = work_of(tile->schedule, tile->problem, &operands[i], 1).nodes;
    Expr fetched = operands[i];
    if (is_left && config.raw) {
      fetched = gemm_raw_load(&(DotOperand){fetched, .side_axis = sides[i], .depth_axis = AXIS_K});
      bool by_elements = index_fastest_axis(fetched->operands[0]) != AXIS_K;
      supply.raw_nodes += elements * (nodes + by_elements * RAW_ELEMENT_NODES);
    } else if (tile->facts->threaded_fetches >> fetches++ & 1) {
      supply.threaded_nodes += elements * (nodes + 2);
      supply.threaded_side += side;
    }
    *(is_left ? &supply.rows : &supply.columns) += side;
    int bytes = shunt_type_bytes(fetched->type), sharers = is_left ? 1 : config.cluster;
    supply.bytes += elements * bytes * sectors_factor(fetched) / sharers;
    int64_t depth = tile->problem->extents[AXIS_K];
    if (tile->facts->overlaps_next_item && !tiling_copies(config, sides[i]) &&
        (round_up(depth, config.tile_k) - depth) * bytes >= BUFFER_ALIGNMENT)
      supply.clipped_rows += side / sharers;
  }
  return supply;
}

static double unit_arithmetic_us(const Tile *tile, double nodes) {
  return work_arithmetic_us(tile->schedule->target, nodes) * tile->units;
}

// A block's own wait for one step's operands. Those that pass through registers come in rounds.
static double waiting_us(const Tile *tile, const Supply *supply) {
  int steps_ahead = tile->facts->holds_fetches ? 1 : tile->config.stages - 1;
  return fmax(GEMM_STEP_US, LATENCY_US / steps_ahead) + tile->facts->fetch_rounds * LATENCY_US +
         unit_arithmetic_us(tile, supply->threaded_nodes);
}

// The matrix units are short of power, so those that work gain from those that do not.
static double clock_gain(const Tile *tile) {
  double blocks = (double)tile->facts->launch.blocks;
  return 1 + SPARE_POWER_SHARE * fmin(1 - fmin(blocks / tile->units, 1), 0.25);
}

static double unit_l2_rate(const Tile *tile) {
  return work_l2_rate(tile->schedule->target) /
         fmax(fmin(tile->count, tile->units), tile->units / GEMM_UNIT_DRAW);
}

// A warp that makes its operand in registers multiplies only afterwards, and waits for that.
static double step_us(const Tile *tile, Supply supply) {
  const Target *target = tile->schedule->target;
  const Gemm *gemm = &tile->problem->gemm;
  TiledGemmConfig config = tile->config;
  double rate = cost_gemm_peak_rate(target, gemm) / tile->units *
                tile_efficiency(target, gemm, supply.rows, supply.columns) * clock_gain(tile);
  double multiply_us = 2 * supply.rows * supply.columns * config.tile_k / rate;
  if (config.raw)
    multiply_us += unit_arithmetic_us(tile, supply.raw_nodes) + RAW_STEP_US / tile->together;
  double supply_us =
      fmax(supply.bytes / unit_l2_rate(tile), waiting_us(tile, &supply) / tile->together);
  return fmax(multiply_us, supply_us);
}

static double result_bytes(const Tile *tile) {
  return tile->outputs.written /
         (tile->count - tile->config.tail * tile->config.cluster * (tile->config.split_k - 1));
}

// For a unit to hand one tile of results to L2.
static double draining_us(const Tile *tile) {
  const Target *target = tile->schedule->target;
  return result_bytes(tile) * tile->units / (L2_STORE_SHARE * target->memory_rate);
}

// For each result, the stores that threads make of it. Rows that are not aligned take many.
static double thread_stores(const Tile *tile) {
  const Output *output = tile->problem->outputs;
  if (tile->facts->bulk_stores)
    return 0;
  int axis = index_fastest_axis(output->offset);
  if (axis < 0)
    return 1;
  return 1.0 / index_vector_width(output->offset, expr_bool(tile->problem->pool, true), axis,
                                  BUFFER_ALIGNMENT / shunt_type_bytes(output->value->type));
}

// Results leave in whole chunks, though a trimmed tile fills only part of its last.
static double staged_results(const Tile *tile) {
  TiledGemmConfig config = tile->config;
  int columns = tile_columns(tile);
  return (double)(config.swap ? config.tile_n : config.tile_m) *
         (double)round_up(columns, min64(chunk_columns(tile), 1 << floor_log2(columns)));
}

static double epilogue_us(const Tile *tile) {
  double moving = (STAGING_NODES + STORE_NODES * thread_stores(tile)) * staged_results(tile);
  double computing = tile->outputs.nodes * tile->config.tile_m * tile->config.tile_n;
  return unit_arithmetic_us(tile, moving + computing) + DRAIN_SHARE * draining_us(tile) +
         (tile->facts->overlaps_next_item ? GEMM_TILE_US : LATENCY_US) / tile->together;
}

// One team finishes its tile while the other multiplies. With half the warps that takes longer, and
// beside a wide accumulator each chunk waits for its own loads.
static double teams_turn_us(const Tile *tile, double multiply_us, double finish_us) {
  int64_t chunks = 2 * ceil_div(tile_columns(tile), chunk_columns(tile));
  double waits =
      tile->outputs.loads > 0 && tile_columns(tile) > USUAL_SUM_REGISTERS ? (double)chunks : 0;
  double alone_us = LONE_TEAM_SLOWDOWN * finish_us + waits * CACHED_US;
  return fmax(work_overlapped_us(multiply_us, finish_us), (multiply_us + alone_us) / 2);
}

static double waves_us(const Tile *tile, double waves, double steps) {
  enum { DRIFTED_WAVES = 32 };
  Supply supply = tile->supply;
  // Their many small pieces keep fetches waiting.
  supply.bytes += STORE_BYTES * thread_stores(tile) * staged_results(tile) / steps;
  // L2 serves blocks best that ask for the same lines together, and over many waves they do not.
  supply.bytes *= 1 + DRIFT_SHARE * fmin(waves / DRIFTED_WAVES, 1);
  double step = step_us(tile, supply), finish = epilogue_us(tile);
  double multiply = (steps - 1) * step + fmax(step, supply.clipped_rows * CLIPPED_ROW_US);
  double later = tile->config.teams > 1 ? teams_turn_us(tile, multiply, finish) : multiply + finish;
  return FIRST_STAGE_SHARE * supply.bytes / unit_l2_rate(tile) + multiply + finish +
         (waves - 1) * later;
}

// The parts of a tail also write whole tiles of wide sums, with nothing left to hide that.
static double tail_us(const Tile *tile, double parts, double steps) {
  double bytes = parts * tile->config.tile_m * tile->config.tile_n * sizeof(float) *
                 gemm_product_count(&tile->problem->gemm);
  return waves_us(tile, ceil(parts / tile->units), steps) +
         bytes / tile->schedule->target->memory_rate;
}

// DRAM gives less where rows are read in short pieces, and less again if few units ask, or if a few
// fetching warps must wait for each round of their loads.
static double memory_slowdown(const Tile *tile) {
  Supply supply = tile->supply;
  double piece_bytes = tile->config.tile_k * shunt_type_bytes(tile->problem->gemm.lhs->type);
  double idle = 1 - fmin(tile->count / tile->units, 1);
  double threaded =
      tile->facts->overlaps_next_item ? supply.threaded_side / (supply.rows + supply.columns) : 0;
  return 1 + THREADED_SHARE * threaded +
         (SHORT_PIECE_SHARE + IDLE_UNIT_SHARE * idle) * fmin(1, CACHE_LINE_BYTES / piece_bytes);
}

double cost_of_tiled_gemm(const Schedule *schedule, const Step *step, const Config *whole_config) {
  TiledGemmConfig config = whole_config->tiled_gemm;
  Tile tile = {schedule,
               step->problem,
               tile_facts(step->kernel),
               config,
               .units = schedule->target->compute_units,
               .outputs = work_of_outputs(schedule, step->problem)};
  tile.count = (double)tile.facts->items * config.cluster;
  tile.together = fmin(ceil(tile.count / tile.units), tile.facts->resident_blocks);
  tile.supply = supply_of(&tile);

  double steps = ceil(gemm_usual_depth(step->problem) / config.tile_k);
  double part_steps = ceil(steps / config.split_k);
  double parts = (double)config.tail * config.cluster * config.split_k;
  double waves = ceil((tile.count - parts) / tile.units);
  double compute_us = config.tail
                          ? waves_us(&tile, waves, steps) + tail_us(&tile, parts, part_steps)
                          : waves_us(&tile, waves, part_steps);
  // Nothing hides the first fetch, or the last tile's way out.
  double last_us = epilogue_us(&tile);
  double body_us = work_overlapped_us(
      compute_us - last_us, memory_slowdown(&tile) * gemm_memory_us(schedule, step->problem));
  if (!is_power_of_two(config.tile_n) && config.tile_n % chunk_columns(&tile))
    body_us *= TRIMMED_SLOWDOWN;
  return GEMM_START_US + (config.cluster > 1 ? CLUSTER_US : 0) + body_us +
         work_overlapped_us(last_us, LAST_DRAIN_SHARE * draining_us(&tile));
}
