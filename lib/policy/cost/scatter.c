// What the kernels of a scatter take. The indices are not known, so they count as spread evenly
// over the rows that they can reach.
#include <math.h>

#include "kernels/scatter/scatter.h"
#include "policy/cost/models.h"
#include "policy/cost/work.h"

typedef struct Load {
  const Target *target;
  const Step *step;
  TiledScatterConfig config;
  double updates, columns, rows;
  double reading_us; // To read or compute the list once.
  double touched_us; // To write the rows that it hits, once each.
  double sectors;    // That its updates touch, one by one.
} Load;

static Load load_of(const Schedule *schedule, const Step *step, TiledScatterConfig config) {
  const Problem *table = step->problem;
  const Target *target = schedule->target;
  Load load = {target,
               step,
               config,
               (double)scatter_updates(table),
               (double)scatter_columns(table),
               .rows = (double)scatter_reach(table)};
  Work items = work_of(schedule, table, table->scatter.items, table->output_count);
  Work rows = work_of(schedule, table, &table->scatter.row, 1);
  double nodes = load.updates * load.columns * (items.nodes + 2 + (rows.nodes + 8) / config.vector);
  load.reading_us = work_overlapped_us((items.bytes + rows.bytes) * 1.1 / target->memory_rate,
                                       work_arithmetic_us(target, nodes));
  double row_sectors = 0;
  for (int i = 0; i < table->output_count; i++)
    row_sectors += (double)table->extents[SCATTER_OUTER] *
                   ceil((double)table->extents[SCATTER_INNER] *
                        shunt_type_bytes(table->outputs[i].value->type) / SECTOR_BYTES);
  load.sectors = load.updates * row_sectors;
  double bytes = fmin(load.sectors * SECTOR_BYTES, work_of_outputs(schedule, table).bytes);
  load.touched_us = fmin(bytes, load.rows * row_sectors * SECTOR_BYTES) / target->memory_rate;
  return load;
}

static double sectors_us(const Load *load, double sectors) {
  return sectors * SECTOR_BYTES / work_l2_rate(load->target);
}

// The blocks that fit the GPU at once each wait so long.
static double in_waves(const Load *load, double block_us) {
  const KernelFacts *facts = tile_facts(load->step->kernel);
  return block_us *
         fmax((double)facts->items / facts->resident_blocks / load->target->compute_units, 1);
}

// Atomics on one sector wait for each other, but for those of one warp. Real indices are seldom
// even: one row in eight updates is common.
static double queue_us(const Load *load) {
  double row_bytes = load->columns * shunt_type_bytes(load->step->problem->outputs[0].value->type);
  double sharing = fmax(SECTOR_BYTES / row_bytes, 1),
         at_once = fmax(load->target->lanes / load->columns, 1);
  return load->updates * fmax(fmin(sharing / load->rows, 1 / at_once) * SAME_SECTOR_US,
                              SAME_WORD_US / fmin(load->rows, 8));
}

static double cost_of_atomics(const Load *load) {
  double blocks = (double)tile_facts(load->step->kernel)->items;
  double elements = load->rows * load->columns, hits = load->updates * load->columns;
  double memory_us = load->reading_us + 2 * load->touched_us;
  if (!load->config.slots)
    return 2 * LATENCY_US +
           fmax(fmax(memory_us, sectors_us(load, 2 * load->sectors)), queue_us(load));
  double flushed = elements <= load->config.slots ? blocks * elements / 8 : load->sectors;
  double shared_us = hits * SHARED_ATOMIC_US / 32 / load->target->compute_units;
  return 2.5 * LATENCY_US +
         fmax(work_overlapped_us(memory_us, shared_us), sectors_us(load, 2 * flushed)) +
         blocks * SAME_WORD_US / 8;
}

static double cost_of_partial_tables(const Load *load) {
  double turns = (double)load->config.chunk / load->config.loads;
  double block_us = turns * LATENCY_US + (load->config.chunk + 3 * load->rows) * SHARED_STEP_US;
  return LATENCY_US + work_overlapped_us(load->reading_us, in_waves(load, block_us));
}

static double cost_of_total(const Load *load) {
  double threads = (double)load->config.warps * load->target->lanes;
  double parts = load->updates * load->config.team / threads / load->config.chunk;
  return 2 * LATENCY_US + sectors_us(load, parts * load->rows * load->columns / 4);
}

// To read the list, and to update each row that it hits once.
static double moving_us(const Load *load) {
  return load->reading_us + load->touched_us * (scatter_overwrites(load->step->problem) ? 1 : 2);
}

static double cost_of_loop(const Load *load) {
  return LATENCY_US + fmax(2 * moving_us(load), in_waves(load, load->updates * 2 * LATENCY_US));
}

static double cost_of_segments(const Load *load, bool is_carried) {
  TiledScatterConfig config = is_carried ? scatter_carried_config(load->config) : load->config;
  double turns = ceil(fmin(config.chunk, load->updates) / config.loads);
  return LATENCY_US + work_overlapped_us(moving_us(load), in_waves(load, turns * 2 * CACHED_US));
}

static double cost_of_stores(const Load *load) {
  return 2 * LATENCY_US + fmax(moving_us(load), sectors_us(load, load->sectors));
}

static double cost_of_walk(const Load *load) {
  return cost_of_stores(load) + fmax((load->updates / load->rows - 1) * LATENCY_US, 0);
}

double cost_of_scatter(const Schedule *schedule, const Step *step, const Config *whole_config) {
  TiledScatterConfig config = whole_config->tiled_scatter;
  Load load =
      load_of(schedule, step, step->job == JOB_LOOP ? (TiledScatterConfig){.vector = 1} : config);
  switch (step->job) {
  case JOB_LOOP:
    return cost_of_loop(&load);
  case JOB_ATOMIC:
    return cost_of_atomics(&load);
  case JOB_PARTIAL:
    return cost_of_partial_tables(&load);
  case JOB_TOTAL:
    return cost_of_total(&load);
  case JOB_SEGMENTS:
    return cost_of_segments(&load,
                            scatter_updates(step->problem) < scatter_updates(schedule->problem));
  case JOB_WALK:
    return cost_of_walk(&load);
  case JOB_SEARCH:
    return cost_of_walk(&load) + in_waves(&load, load.updates * SHARED_STEP_US);
  default:
    return cost_of_stores(&load);
  }
}
