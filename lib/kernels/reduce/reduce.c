// The tiled route of reductions. Whole rows take one kernel. Rows cut into partitions take two for
// each pass: one leaves a state for each partition, and the next merges those in a fixed order.
#include "kernels/families.h"
#include "kernels/reduce/sweep.h"
#include "support/numbers.h"

typedef struct Split {
  Schedule *schedule;
  const Sweep *whole;
  const TiledReduceConfig *config;
  Expr *stored; // For each accumulator of an earlier pass, its load from scratch.
  LIST(Output) outputs;
} Split;

static Expr *reading_stored(const Split *split, const Expr *values, int count) {
  Expr *results = NEW_ARRAY(expr_arena(values[0]->pool), Expr, count);
  for (int i = 0; i < count; i++)
    results[i] =
        expr_substitute(values[i], EXPR_PARAMETER, split->stored, split->whole->parameter_count);
  return results;
}

static Expr row_coordinate(const Sweep *sweep) {
  return expr_coordinate(sweep->problem.pool, REDUCE_ROW, sweep->problem.extents[REDUCE_ROW]);
}

// Where a partition's state lies, with the partitions along `axis`. Neighbouring threads write it.
static Expr state_offset(const Split *split, int axis) {
  const Sweep *whole = split->whole;
  Expr row = row_coordinate(whole), part = expr_coordinate(row->pool, axis, sweep_parts(whole));
  return split->config->across
             ? index_add(index_scale(part, whole->problem.extents[REDUCE_ROW]), row)
             : index_add(index_scale(row, sweep_parts(whole)), part);
}

static int add_scratch_output(Split *split, int64_t elements, Expr offset, Expr value) {
  int buffer = schedule_add_scratch(split->schedule, value->type, elements);
  PUSH(expr_arena(value->pool), &split->outputs, (Output){buffer, offset, value});
  return buffer;
}

static void add_outputs_of_whole(Split *split, bool of_items) {
  const Problem *problem = &split->whole->problem;
  for (int i = 0; i < problem->output_count; i++) {
    Output output = problem->outputs[i];
    output.value = *reading_stored(split, &output.value, 1);
    if (reduce_writes_items(problem, &output) == of_items)
      PUSH(expr_arena(problem->pool), &split->outputs, output);
  }
}

static void move_outputs(Split *split, Problem *problem) {
  problem->outputs = split->outputs.items;
  problem->output_count = split->outputs.count;
  split->outputs.items = NULL;
  split->outputs.count = split->outputs.capacity = 0;
}

// The largest blocks have few registers, so where they made the states, those are small enough for
// such a block to load many at once.
static TiledReduceConfig merging_config(const Split *split) {
  enum { LOADS = 8, LEAST_WARPS = 4, MANY_THREADS = 512, MOST_THREADS = 1024 };
  int lanes = split->schedule->target->lanes;
  int64_t parts = sweep_parts(split->whole), rows = split->whole->problem.extents[REDUCE_ROW];
  int teams = split->config->across ? (int)min64(lanes, next_power_of_two(rows)) : 1;
  bool is_wide = !split->config->across && split->config->warps * lanes == MOST_THREADS;
  int threads = is_wide ? MOST_THREADS : MANY_THREADS;
  int team = (int)min64(next_power_of_two(ceil_div(parts, LOADS)), threads / teams);
  int loads = is_wide ? REDUCE_MERGED_AT_ONCE / MOST_THREADS : LOADS;
  return (TiledReduceConfig){.warps = (int)max64(LEAST_WARPS, team * teams / lanes),
                             .team = team,
                             .across = split->config->across,
                             .vector = 1,
                             .loads = (int)min64(loads, ceil_div(parts, team)),
                             .rows = 1,
                             .cluster = 1};
}

// Shares a reducer out between the two kernels of its pass.
static void split_reducer(Split *split, Reducer reducer, Sweep *partial, Sweep *merging) {
  Arena *arena = expr_arena(partial->problem.pool);
  int64_t states = partial->problem.extents[REDUCE_ROW] * sweep_parts(partial);
  Expr *loads = NEW_ARRAY(arena, Expr, reducer.merge.count);
  for (int i = 0; i < reducer.merge.count; i++) {
    int buffer =
        add_scratch_output(split, states, state_offset(split, REDUCE_PART), reducer.state[i]);
    loads[i] = expr_load(buffer, reducer.state[i]->type, state_offset(split, REDUCE_ITEM));
  }
  reducer.pass = 0;
  Reducer first = reducer, second = reducer;
  first.item = reading_stored(split, reducer.item, reducer.item_count);
  first.results = NULL;
  second.item = loads;
  second.item_count = reducer.merge.count;
  second.absorb = absorb_by_merging;
  second.merge = reducer.wide_merge;
  second.results = reading_stored(split, reducer.results, reducer.fold->count);
  PUSH(arena, &partial->reducers, first);
  PUSH(arena, &merging->reducers, second);
}

static void store_accumulators(Split *split, const Fold *fold) {
  const Sweep *whole = split->whole;
  for (int i = 0; i < fold->count; i++) {
    Expr value = expr_parameter(whole->problem.pool, fold->first + i, fold->step[i]->type);
    int buffer =
        add_scratch_output(split, whole->problem.extents[REDUCE_ROW], row_coordinate(whole), value);
    split->stored[value->number] = expr_load(buffer, value->type, row_coordinate(whole));
  }
}

static Refusal add_pass(Split *split, int pass) {
  const Sweep *whole = split->whole;
  Sweep partial = {whole->problem,
                   whole->lead,
                   .partition = whole->partition,
                   .parameter_count = whole->parameter_count,
                   .pass_count = 1,
                   .ordered = whole->ordered};
  Sweep merging = partial;
  merging.lead = NULL;
  merging.partition = merging.problem.extents[REDUCE_ITEM] = sweep_parts(whole);
  for (int i = 0; i < whole->reducers.count; i++)
    if (whole->reducers.items[i].pass == pass)
      split_reducer(split, whole->reducers.items[i], &partial, &merging);
  move_outputs(split, &partial.problem);

  bool is_last = pass == whole->pass_count - 1;
  if (is_last)
    add_outputs_of_whole(split, false);
  for (int i = 0; i < merging.reducers.count && (!is_last || sweep_writes_items(whole)); i++)
    store_accumulators(split, merging.reducers.items[i].fold);
  move_outputs(split, &merging.problem);

  TiledReduceConfig config = merging_config(split);
  Refusal refusal = sweep_add_kernel(split->schedule, JOB_PARTIAL, &partial, split->config);
  return refusal ? refusal : sweep_add_kernel(split->schedule, JOB_MERGE, &merging, &config);
}

static Refusal add_split(Schedule *schedule, const Sweep *whole, const TiledReduceConfig *config) {
  ExprPool *pool = whole->problem.pool;
  Split split = {schedule, whole, config,
                 .stored = NEW_ARRAY(expr_arena(pool), Expr, whole->parameter_count)};
  Refusal refusal = NULL;
  for (int pass = 0; pass < whole->pass_count && !refusal; pass++)
    refusal = add_pass(&split, pass);
  if (refusal || !sweep_writes_items(whole))
    return refusal;
  add_outputs_of_whole(&split, true);
  Problem map = problem_map(pool, whole->problem.extents, whole->problem.rank, split.outputs.items,
                            split.outputs.count);
  return schedule_map(schedule, JOB_MAP, &map);
}

Refusal tiled_reduce(Schedule *schedule, const Config *config) {
  const TiledReduceConfig *tiled = &config->tiled_reduce;
  if (tiled->partition < 0 || tiled->vector < 1 || tiled->across < 0 || tiled->across > 1)
    return "partition must not be negative, vector must be positive, and across 0 or 1";
  Sweep sweep;
  Refusal refusal = sweep_of(schedule->problem, tiled->partition,
                             !reduce_holds_rows(schedule->problem, tiled), &sweep);
  if (refusal)
    return refusal;
  if (sweep.partition > REDUCE_MOST_PARTITION)
    return "positions are counted in 32 bits, so a partition has at most 2^30 items";
  return sweep_parts(&sweep) > 1 ? add_split(schedule, &sweep, tiled)
                                 : sweep_add_kernel(schedule, JOB_REDUCE, &sweep, tiled);
}
