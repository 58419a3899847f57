// A step of either kernel is two products with arithmetic between them.
#include <math.h>

#include "kernels/attention/tiled.h"
#include "policy/cost/models.h"
#include "policy/cost/work.h"
#include "support/numbers.h"

enum { BUSY_WARPS = 4, SAMPLED_TILES = 8 };

typedef struct Block {
  const Schedule *schedule;
  const Problem *problem;
  const KernelFacts *facts;
  Expr factor; // Any, as it is multiplied.
  bool relaxed;
  int rows, warps, stages;
} Block;

static double units(const Block *block) {
  return block->schedule->target->compute_units;
}

static double together(const Block *block) {
  return fmin(block->facts->resident_blocks, ceil((double)block->facts->items / units(block)));
}

// Few warps leave some of a unit's schedulers idle.
static double share_of_unit(const Block *block) {
  return fmin(1, block->warps * together(block) / BUSY_WARPS);
}

static double products_us(const Block *block, double multiplications) {
  const Target *target = block->schedule->target;
  int bytes = shunt_type_bytes(block->factor->type);
  double warp_rows = (double)block->rows / block->warps, rate = 0.4 * target->f32_rate;
  if (bytes == 2 || (block->relaxed && target_has(target, FEATURE_MMA_SYNC))) {
    // Without wgmma, each warp loads all of the right operand for its own rows.
    double efficiency = target_has(target, FEATURE_WGMMA) ? 1 : warp_rows / (warp_rows + 12);
    rate = target->matrix_rate * 2 / bytes * efficiency *
           (target_has(target, FEATURE_TCGEN05) ? 0.3 : 1);
  }
  return 2 * multiplications * units(block) / rate / share_of_unit(block);
}

static double arithmetic_us(const Block *block, double nodes) {
  return work_arithmetic_us(block->schedule->target, nodes) * units(block) / share_of_unit(block);
}

// What other blocks fetch too comes from L2.
static double fetching_us(const Block *block, double elements, bool is_shared) {
  const Target *target = block->schedule->target;
  const KernelFacts *facts = block->facts;
  double busy = fmax(fmin((double)facts->items, units(block)), units(block) / CHAIN_UNIT_DRAW);
  double moving = elements * shunt_type_bytes(block->factor->type) * busy /
                  (is_shared ? work_l2_rate(target) : target->memory_rate);
  int ahead = facts->holds_fetches ? 1 : block->stages - 1;
  return fmax(moving, LATENCY_US * (1.0 / ahead + facts->fetch_rounds) / together(block));
}

static double with_memory(const Block *block, double compute_us, const Expr *reads, int count) {
  double bytes = work_of(block->schedule, block->problem, reads, count).bytes +
                 work_of_outputs(block->schedule, block->problem).bytes;
  double share = fmin(1, CHAIN_UNIT_DRAW * (double)block->facts->items / units(block));
  return LATENCY_US +
         work_overlapped_us(compute_us, bytes / share / block->schedule->target->memory_rate);
}

static double nodes_of(const Block *block, Expr formula) {
  return work_of(block->schedule, block->problem, &formula, 1).nodes;
}

// The mean and the most over tiles of queries. A length that is read from memory counts in full.
static void count_steps(const Problem *problem, TiledAttentionConfig config, double *out_mean,
                        double *out_most) {
  int64_t tiles = ceil_div(problem->extents[ATTENTION_QUERY], config.tile_query);
  int64_t samples = min64(tiles, SAMPLED_TILES);
  *out_mean = *out_most = 0;
  for (int64_t i = 0; i < samples; i++) {
    int64_t tile = samples > 1 ? (i * (tiles - 1) + samples / 2 - 1) / (samples - 1) : 0;
    KeyRange keys = attention_range_of_tile(problem, problem->attention.needed, NULL,
                                            index_constant(problem->pool, tile * config.tile_query),
                                            config.tile_query, true);
    int64_t end = min64(keys.end->max, problem->extents[ATTENTION_KEY]);
    int64_t count = ceil_div(end, config.tile_key) - max64(keys.first->min, 0) / config.tile_key;
    double steps = (double)ceil_div(max64(count, 1), config.split);
    *out_mean += steps / (double)samples;
    *out_most = fmax(*out_most, steps);
  }
}

// With other tiles of queries, or with other heads of a group.
static bool shares_keys(const Block *block) {
  const Problem *problem = block->problem;
  const int64_t *extents = problem->extents;
  double bytes = work_of(block->schedule, problem, &problem->attention.key, 1).bytes;
  return extents[ATTENTION_QUERY] > block->rows ||
         bytes <
             (double)(extents[ATTENTION_BATCH] * extents[ATTENTION_KEY] * extents[ATTENTION_HEAD]) *
                 shunt_type_bytes(block->factor->type) / 1.5;
}

double cost_of_attention(const Schedule *schedule, const Step *step, const Config *whole_config) {
  TiledAttentionConfig config = whole_config->tiled_attention;
  const double exposed[] = {[OVERLAP_NONE] = EXPOSED_SHARE,
                            [OVERLAP_DOTS] = EXPOSED_DOTS_SHARE,
                            [OVERLAP_WARPGROUPS] = EXPOSED_TURNS_SHARE};
  const Problem *problem = step->problem;
  const Attention *attention = &problem->attention;
  Block block = {schedule,
                 problem,
                 tile_facts(step->kernel),
                 attention->value,
                 attention->relaxed,
                 config.tile_query,
                 config.warps,
                 config.stages};
  double depth = (double)(round_up(problem->extents[ATTENTION_HEAD], 16) + config.tile_value);
  double scores = (double)config.tile_query * config.tile_key;
  double products =
      products_us(&block, scores * depth) * (1 + 256.0 / config.tile_key / config.tile_key);
  double softmax =
      arithmetic_us(&block, scores * (SOFTMAX_NODES + nodes_of(&block, attention->unmasked_score)) +
                                config.tile_query * (ROW_NODES + config.tile_value / 2.0));
  double crowd = fmax(1, config.warps * together(&block) / BUSY_WARPS);
  double busy = fmax(products, softmax) + DOT_LATENCY_US / crowd +
                fmin(products, softmax) * fmin(1, exposed[config.overlap] * 2 / fmin(crowd, 2));
  if (attention_reads_by_key(attention) && !config.stream)
    busy += LATENCY_US / together(&block);
  double step_us = fmax(busy, fetching_us(&block, config.tile_key * depth, shares_keys(&block)));

  double mean, most;
  count_steps(problem, config, &mean, &most);
  double tile_us = (config.query_stages > 1 ? 0.5 : 1.5) * LATENCY_US / together(&block) +
                   FIRST_STEP_SHARE * softmax;
  double rounds = ceil((double)block.facts->items / units(&block));
  double tiles =
      (double)(ceil_div(problem->extents[ATTENTION_QUERY], config.tile_query) * config.band) /
      (double)attention_hands(problem, schedule->target, config);
  // A persistent block keeps the tiles that it is dealt. Others start as room comes free.
  bool is_stuck = block.facts->overlaps_next_item && !config.paired;
  double steps = is_stuck ? most : tiles * mean + (tiles > 2 ? (most - mean) / tiles : 0);
  double compute_us = rounds * (steps * step_us + ceil(tiles) * tile_us);
  return with_memory(&block, fmax(compute_us, most * step_us),
                     (Expr[]){attention->query, attention->key, attention->value, attention->score},
                     4);
}

double cost_of_recurrence(const Schedule *schedule, const Step *step, const Config *whole_config) {
  TiledRecurrenceConfig config = whole_config->tiled_recurrence;
  const Problem *problem = step->problem;
  const Recurrence *recurrence = &problem->recurrence;
  Block block = {schedule,
                 problem,
                 tile_facts(step->kernel),
                 recurrence->address,
                 recurrence->relaxed,
                 config.tile_value,
                 config.warps,
                 config.stages};
  double keys = chain_tile(problem->extents[RECURRENCE_KEY]), tokens = config.tile_token;
  double parts = ceil((double)problem->extents[RECURRENCE_TOKEN] / tokens);
  double busy =
      products_us(&block, 2 * keys * tokens * config.tile_value) +
      arithmetic_us(&block, STATE_NODES * config.tile_value * (2 * tokens + keys / parts)) +
      CHAIN_STEP_US / together(&block);
  double step_us = fmax(busy, fetching_us(&block, tokens * (2 * keys + config.tile_value), true));
  double rounds = ceil((double)block.facts->items / units(&block));
  double compute_us = rounds * (double)problem->extents[RECURRENCE_CHUNK] * parts * step_us;
  Expr reads[] = {recurrence->initial, recurrence->probe, recurrence->address, recurrence->written};
  return with_memory(&block, compute_us, reads, COUNT_OF(reads)) *
         (1 + CHAIN_STAGE_PENALTY / (config.stages - 1));
}
