// Sorts are bound by integer instructions more often than by memory. Each kind of kernel is priced
// by the instructions and bytes for a record, and by how long one block takes alone.
#include <math.h>

#include "kernels/scatter/scatter.h"
#include "kernels/sort/records.h"
#include "kernels/sort/rows.h"
#include "policy/cost/access.h"
#include "policy/cost/models.h"
#include "policy/cost/work.h"
#include "support/numbers.h"
#include "tile/thread.h"

typedef struct Effort {
  double instructions, bytes; // For each record.
  double waiting_us;          // For each block.
} Effort;

static double nodes_of(Expr expression) {
  return expr_nodes(&expression, 1).count;
}

// Of comparing two records, and moving one.
static double merge_step(const Records *records) {
  return fmax(nodes_of(records->less) - 3 * records->key_count, 1) + 4 * records_registers(records);
}

static Effort tile_sort_effort(const Records *records, TiledSortConfig config, double threads) {
  const Problem *problem = records->problem;
  double length = fmin((double)sort_length(problem), threads * config.items);
  double levels = fmax(ceil(log2(length / config.items)), 0);
  double whole_levels = fmin(levels, fmax(log2((double)problem->sort.kept / config.items), 0) + 2);
  double search = log2(length) * 6 / config.items;
  double sweeps = fmin(config.items / 2.0, (double)problem->sort.kept);
  return (Effort){8 + sweeps * merge_step(records) * 0.6 +
                      whole_levels * (merge_step(records) + LEVEL_INSTRUCTIONS + search +
                                      PAYLOAD_INSTRUCTIONS * (problem->sort.count > 1)),
                  records_bytes(records) * (1 + fmin((double)problem->sort.kept / length, 1)),
                  LATENCY_US + levels * (config.items + log2(length)) * 10 * DEPENDENT_US};
}

static Effort effort_of(const Step *step, TiledSortConfig config) {
  const Records *records = records_of(step->problem);
  double bytes = records_bytes(records), registers = records_registers(records);
  if (step->job == JOB_RADIX)
    return (Effort){RADIX_INSTRUCTIONS + 3.0 * config.digit_bits + 6 * registers +
                        100.0 / config.items,
                    2.5 * bytes, 2 * LATENCY_US + config.items * 30 * DEPENDENT_US};
  if (step->job == JOB_MERGE)
    return (Effort){merge_step(records) + MERGE_INSTRUCTIONS, 2.2 * bytes, 3 * LATENCY_US};
  return tile_sort_effort(records, config, step->launch.threads);
}

// Of the operands and results that the step touches. They may be far wider than the records, which
// hold only the bits that are sorted and a position.
static double outer_bytes(const Schedule *schedule, const Step *step) {
  double bytes = 0;
  for (int i = 0; i < step->slot_count; i++) {
    Buffer buffer = schedule->buffers.items[step->slots[i]];
    if (step->slots[i] < schedule->problem->buffer_count)
      bytes += (double)min64(buffer.elements, problem_points(step->problem, SORT_RANK)) *
               shunt_type_bytes(buffer.type);
  }
  return bytes;
}

static double cost_of_histogram(const Schedule *schedule, const Step *step,
                                TiledSortConfig config) {
  const Target *target = schedule->target;
  const Records *records = records_of(step->problem);
  double count = (double)problem_points(step->problem, SORT_RANK);
  double passes = (double)ceil_div(records->rank_bits, config.digit_bits);
  return 2 * LATENCY_US + work_overlapped_us(outer_bytes(schedule, step) / target->memory_rate,
                                             count * passes * 6 / (target->f32_rate / 4));
}

// Each probe of a search reads a sector of its own.
static double cost_of_searches(const Target *target, const Step *step, double probes) {
  double searches = (double)tile_facts(step->kernel)->items * step->launch.threads;
  return probes * (LATENCY_US / 2 + searches * 2 * SECTOR_BYTES / work_l2_rate(target));
}

// Every part reads each key. The offsets and the ties are few, and cost their latency.
static double cost_of_counting(const Target *target, const Step *step, TiledSortConfig config) {
  const Records *records = records_of(step->problem);
  double count = (double)sort_length(step->problem);
  double memory_us = count * records_bytes(records) / target->memory_rate;
  double instruction_us = count / (target->f32_rate / 4);
  if (step->job == JOB_FILL)
    return 6 * LATENCY_US + work_overlapped_us(memory_us, 6 * instruction_us);
  if (step->job != JOB_COUNT)
    return 4 * LATENCY_US;
  double parts = exp2(fmax(records->rank_bits - config.digit_bits, 0));
  double tallies = exp2(records->rank_bits) / parts / step->launch.threads;
  return 2 * LATENCY_US + tallies * 60 * DEPENDENT_US +
         work_overlapped_us(memory_us, parts * COUNT_INSTRUCTIONS * instruction_us);
}

static double cost_of_kernel(const Schedule *schedule, const Step *step, TiledSortConfig config) {
  const Target *target = schedule->target;
  double depth = log2((double)sort_length(step->problem));
  if (step->job == JOB_LOOP)
    return cost_of_searches(target, step, depth + 4);
  if (config.counting)
    return cost_of_counting(target, step, config);
  if (step->job == JOB_SPLIT)
    return cost_of_searches(target, step, depth * 0.75);
  if (step->job == JOB_HISTOGRAM)
    return cost_of_histogram(schedule, step, config);

  Effort effort = effort_of(step, config);
  double blocks = (double)tile_facts(step->kernel)->items;
  double slots = (double)step->launch.threads * config.items;
  double instructions = fmax(blocks, target->compute_units) * slots * effort.instructions;
  double bytes = fmax(blocks * slots * effort.bytes, outer_bytes(schedule, step));
  return effort.waiting_us +
         work_overlapped_us(bytes / target->memory_rate, instructions / (target->f32_rate / 4));
}

// Where a block has part of one column, each item that it reads or writes has a sector to itself.
static double columns_us(const Schedule *schedule, const Step *step) {
  const Problem *problem = step->problem;
  if (problem->extents[SORT_INNER] == 1 || sort_length(problem) < step->launch.threads)
    return 0;
  int lanes = schedule->target->lanes, bytes = records_bytes(records_of(problem));
  Request request = {lanes, 1, problem->extents[SORT_INNER] * bytes, 1};
  double count = (double)problem_points(problem, SORT_RANK) / lanes;
  Accesses accesses = {0};
  for (int i = 0; i < step->slot_count; i++)
    if (step->slots[i] < problem->outputs[0].buffer)
      access_load(&accesses, request, count);
  if (step == &schedule->steps.items[schedule->steps.count - 1])
    access_store(&accesses, request, count * problem->output_count);
  return access_time_us(schedule->target, accesses, 1);
}

double cost_of_sort(const Schedule *schedule, const Step *step, const Config *whole_config) {
  TiledSortConfig config = schedule->problem->kind == PROBLEM_SCATTER
                               ? scatter_sort_config(whole_config->tiled_scatter)
                               : whole_config->tiled_sort;
  return cost_of_kernel(schedule, step, config) + columns_us(schedule, step);
}
