// A reduction takes as long as its bytes do, unless its threads wait for one round after another.
#include <math.h>

#include "kernels/reduce/outbox.h"
#include "policy/cost/access.h"
#include "policy/cost/models.h"
#include "policy/cost/work.h"
#include "support/numbers.h"

// What the folds read together.
static Work work_of_items(const Schedule *schedule, const Problem *problem) {
  Work total = {0};
  for (int i = 0; i < problem->reduce.fold_count; i++) {
    const Fold *fold = &problem->reduce.folds[i];
    Work work = work_of(schedule, problem, fold->step, 1);
    total = (Work){fmax(total.bytes, work.bytes), .loads = total.loads + work.loads};
  }
  return total;
}

static double bytes_written(const Schedule *schedule, const Problem *problem) {
  double bytes = 0;
  for (int i = 0; i < problem->output_count; i++)
    bytes += (double)buffer_bytes(schedule->buffers.items[problem->outputs[i].buffer]);
  return bytes;
}

// A thread's loads follow each other a few at a time, and nothing makes a warp's loads neighbours.
static double cost_of_loop(const Schedule *schedule, const Problem *problem) {
  enum { LOADS_IN_FLIGHT = 4 };
  Work work = work_of_items(schedule, problem);
  double items = (double)problem->extents[problem->rank - 1];
  int passes = problem->reduce.fold_count;
  for (int i = 0; i < problem->output_count; i++) {
    if (reduce_writes_items(problem, &problem->outputs[i])) {
      work.loads += 1 + work_of(schedule, problem, &problem->outputs[i].value, 1).loads;
      passes++;
    }
  }
  double loads = (double)problem_points(problem, problem->rank - 1) * items * work.loads;
  double traffic_us = loads * SECTOR_BYTES / 2 / work_l2_rate(schedule->target);
  double waiting_us = items * passes * LATENCY_US / LOADS_IN_FLIGHT / 2;
  double memory_us = THIN_SLOWDOWN * (passes * work.bytes + bytes_written(schedule, problem)) /
                     schedule->target->memory_rate;
  return LATENCY_US + fmax(fmax(waiting_us, traffic_us), memory_us) + LATENCY_US;
}

// One kernel that sweeps rows or their partitions, as the cost model sees it.
typedef struct Sweeping {
  const Target *target;
  Sweep sweep;
  TiledReduceConfig config;
  bool holds;
  int reads;
  double warps;          // In all blocks, with each counted once for each of its threads' rows.
  double vectors, edges; // A thread's accesses in one pass over a row, wanted or not.
} Sweeping;

static Sweeping sweeping_of(const Schedule *schedule, const Step *step, TiledReduceConfig config) {
  Sweeping sweeping = {schedule->target, .config = config,
                       .holds = reduce_holds_rows(step->problem, &config)};
  const Sweep *sweep = &sweeping.sweep;
  sweep_of(schedule->problem, config.partition, true, &sweeping.sweep);
  sweeping.reads =
      sweeping.holds || sweep_parts(sweep) > 1 ? 1 : sweep->pass_count + sweep_writes_items(sweep);
  sweeping.warps =
      (double)tile_facts(step->kernel)->items * config.cluster * config.warps * config.rows;
  int width = config.across ? 1 : config.vector;
  int64_t members = (int64_t)config.team * config.cluster;
  sweeping.vectors =
      (double)round_up(ceil_div(max64(sweep->partition / width, 1), members), config.loads);
  if (sweep->problem.extents[REDUCE_ITEM] % width)
    sweeping.edges = 2 * (double)ceil_div(width - 1, members);
  return sweeping;
}

// For one access of `width` items by each thread, to a dense tensor.
static Request request_of(const Sweeping *sweeping, int width, int bytes) {
  const int64_t *extents = sweeping->sweep.problem.extents;
  TiledReduceConfig config = sweeping->config;
  int lanes = sweeping->target->lanes;
  int64_t abreast = min64(config.across ? config.warps * lanes / config.team : config.team, lanes);
  int64_t pitch = extents[config.across ? REDUCE_ROW : REDUCE_ITEM] * bytes;
  int64_t access = (int64_t)width * bytes, piece = min64(abreast * access, pitch);
  if (width < config.vector)
    piece = min64(piece, (int64_t)config.vector * bytes / 2);
  if (sweeping->sweep.ordered && !config.across) // Each thread has a stretch of its own.
    return (Request){lanes, access, (int64_t)sweeping->vectors * access, access};
  return (Request){(double)lanes / (double)abreast, piece, pitch,
                   max64(min64(pitch & -pitch, abreast * access), access)};
}

typedef void Access(Accesses *accesses, Request request, double count);

static void access_items(const Sweeping *sweeping, Access *access, int bytes, double times,
                         Accesses *accesses) {
  access(accesses, request_of(sweeping, sweeping->config.vector, bytes),
         times * sweeping->warps * sweeping->vectors);
  access(accesses, request_of(sweeping, 1, bytes), times * sweeping->warps * sweeping->edges);
}

static Accesses accesses_of(const Sweeping *sweeping) {
  enum { BANK_CONFLICTS = 2 };
  const Sweep *sweep = &sweeping->sweep;
  const Problem *problem = &sweep->problem;
  TiledReduceConfig config = sweeping->config;
  Accesses accesses = {0};
  if (sweep->lead)
    access_items(sweeping, access_load, shunt_type_bytes(sweep->lead->type), sweeping->reads,
                 &accesses);
  for (int i = 0; i < sweep->reducers.count; i++)
    accesses.turns += sweeping->warps * sweep->reducers.items[i].merge.count *
                      (config.across ? config.vector : 1) * log2(config.team);
  for (int i = 0; i < problem->output_count && sweep_parts(sweep) == 1; i++) {
    const Output *output = &problem->outputs[i];
    int bytes = shunt_type_bytes(output->value->type);
    if (outbox_takes(sweep, &config, sweeping->target, output)) {
      double lines = (double)problem_points(problem, problem->rank) * bytes / CACHE_LINE_BYTES;
      accesses.turns +=
          lines + BANK_CONFLICTS * sweeping->warps * (sweeping->vectors + sweeping->edges);
      access_store(&accesses, (Request){1, CACHE_LINE_BYTES, 0, CACHE_LINE_BYTES}, lines);
    } else if (reduce_writes_items(problem, output)) {
      access_items(sweeping, access_store, bytes, 1, &accesses);
    }
  }
  return accesses;
}

static double item_nodes(const Schedule *schedule, const Sweep *sweep) {
  enum { ARG_NODES = 2 }; // A thread meets its items in order, and compares only their values.
  const Problem *problem = &sweep->problem;
  double nodes = 0;
  for (int i = 0; i < sweep->reducers.count; i++) {
    const Reducer *reducer = &sweep->reducers.items[i];
    const Fold *fold = reducer->fold;
    nodes += reducer->arg.value ? ARG_NODES + work_of(schedule, problem, reducer->item, 1).nodes
                                : work_of(schedule, problem, fold->step, 1).nodes * fold->count;
  }
  return nodes;
}

// Of all threads. Masked slots count, and so do finding a row's edges and merging a team's states.
static double nodes_of(const Sweeping *sweeping, double each) {
  TiledReduceConfig config = sweeping->config;
  double merges = log2(config.team) * (config.across ? config.vector : 1);
  double slots = sweeping->vectors * config.vector + sweeping->edges + merges;
  return sweeping->warps * sweeping->target->lanes * (slots * each + sweeping->edges * EDGE_NODES);
}

// The tile language does not count the registers that hold a round's loads, or a held row.
static double resident_blocks(const Sweeping *sweeping, const Step *step) {
  enum { OTHER_REGISTERS = 20 };
  TiledReduceConfig config = sweeping->config;
  const Sweep *sweep = &sweeping->sweep;
  int bytes = sweep->lead ? shunt_type_bytes(sweep->lead->type) : 1;
  double kept = sweeping->holds && sweep_writes_items(sweep) ? config.vector : 0;
  double registers =
      config.registers
          ? config.registers
          : OTHER_REGISTERS +
                config.rows * (config.loads * (ceil(config.vector * bytes / 4.0) + kept) +
                               4 * sweeping->edges);
  double fitting = floor(sweeping->target->unit_registers / registers / step->launch.threads);
  return sweeping->target->compute_units *
         fmax(fmin(fitting, tile_facts(step->kernel)->resident_blocks), 1);
}

// The share of memory's rate that the grid draws. Its last wave may leave units without a block.
static double drawn_share(const Target *target, double blocks, double resident) {
  double last = blocks - (ceil(blocks / resident) - 1) * resident;
  return blocks / (blocks - last + fmax(last, target->compute_units / REDUCE_UNIT_DRAW));
}

static double cost_of_sweep(const Schedule *schedule, const Step *step, TiledReduceConfig config) {
  const Target *target = schedule->target;
  const Problem *problem = step->problem;
  Sweeping sweeping = sweeping_of(schedule, step, config);
  Work work = work_of_items(schedule, problem);
  double blocks = (double)step->launch.blocks, resident = resident_blocks(&sweeping, step);
  double waiting_us =
      ceil(blocks / resident) * sweeping.vectors / config.loads * sweeping.reads * REDUCE_ROUND_US;

  // A row is read again from L2, as far as the rows that are under way fit there.
  double under_way = work.bytes * fmin(1, resident / blocks);
  double missed = (sweeping.reads - 1) * fmin(1, under_way / (double)target->l2_bytes);
  double written = bytes_written(schedule, problem);
  double memory_us = REDUCE_SLOWDOWN *
                     work_memory_us(target, work.bytes * (1 + missed) + written, written) /
                     drawn_share(target, blocks, resident);
  Expr lead = sweeping.sweep.lead;
  if (config.cluster > 1)
    memory_us *= lead && type_bits(lead->type) < 32 ? NARROW_SLOWDOWN : ROW_CLUSTER_SLOWDOWN;
  double busy = fmin(1, blocks / target->compute_units);
  double on_chip_us = access_beside_us(
      work_arithmetic_us(target, nodes_of(&sweeping, item_nodes(schedule, &sweeping.sweep))) / busy,
      access_time_us(target, accesses_of(&sweeping), busy));
  return LATENCY_US + access_beside_us(fmax(memory_us, waiting_us), on_chip_us);
}

double cost_of_reduce(const Schedule *schedule, const Step *step, const Config *whole_config) {
  if (step->job == JOB_LOOP)
    return cost_of_loop(schedule, step->problem);
  if (step->job != JOB_MERGE)
    return cost_of_sweep(schedule, step, whole_config->tiled_reduce);
  double states = (double)problem_points(step->problem, step->problem->rank);
  return 2 * LATENCY_US + states * sizeof(float) / work_l2_rate(schedule->target);
}
