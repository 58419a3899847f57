// Configs for reductions. Each thread should have about 64 bytes in flight, and the grid should
// fill the GPU; rows that several passes read should stay in registers.
#include "kernels/reduce/sweep.h"
#include "policy/select/selectors.h"
#include "support/numbers.h"

enum {
  LOADS = 4,        // Vectors in flight for each thread.
  USUAL_ITEMS = 32, // In a thread's registers, with as many again to work in.
  MOST_ITEMS = 64,
  LEAST_THREADS = 128,
  USUAL_THREADS = 256,
  MANY_THREADS = 512,
  MOST_THREADS = 1024,
  MOST_CLUSTER = 8,
  MOST_NODES = 4096, // That a thread evaluates in one round.
};

typedef struct Choosing {
  const Problem *problem;
  const Target *target;
  Sweep sweep;
  int64_t rows, length;
  int most_items; // For each thread at a time.
  bool is_light;  // An item takes one register and short code, so a limit spills nothing.
  bool rereads;
  Configs configs;
} Choosing;

static int64_t threads_to_fill(const Target *target) {
  return (int64_t)target->compute_units * target->unit_threads;
}

static void offer(Choosing *choosing, TiledReduceConfig tiled, int64_t threads) {
  Config config = {{0}};
  config.tiled_reduce = tiled;
  config.tiled_reduce.warps = (int)max64(threads / choosing->target->lanes, 1);
  PUSH(expr_arena(choosing->problem->pool), &choosing->configs, config);
}

static ExprList nodes_of_items(const Sweep *sweep) {
  ExprList roots = {0};
  Arena *arena = expr_arena(sweep->problem.pool);
  for (int i = 0; i < sweep->reducers.count; i++)
    for (int j = 0; j < sweep->reducers.items[i].item_count; j++)
      PUSH(arena, &roots, sweep->reducers.items[i].item[j]);
  for (int i = 0; i < sweep->problem.output_count; i++)
    if (reduce_writes_items(&sweep->problem, &sweep->problem.outputs[i]))
      PUSH(arena, &roots, sweep->problem.outputs[i].value);
  return expr_nodes(roots.items, roots.count);
}

static bool takes_long_code(const Target *target, Expr node) {
  if (node->op == EXPR_TRUNCF && node->type == SHUNT_BF16)
    return !target_has(target, FEATURE_BF16);
  return select_is_long_function(node);
}

static void weigh_items(Choosing *choosing) {
  enum { WORD = 4, LIGHT_NODES = 16 };
  ExprList nodes = nodes_of_items(&choosing->sweep);
  int64_t tensors = 0, loaded = 0, live = WORD, weight = 0;
  for (int i = 0; i < nodes.count; i++) {
    Expr node = nodes.items[i];
    if (!expr_varies_along(node, REDUCE_ITEM) || (node->type == SHUNT_I64 && node->op != EXPR_LOAD))
      continue;
    if (node->op == EXPR_LOAD && (choosing->rows == 1 || expr_varies_along(node, REDUCE_ROW))) {
      loaded += shunt_type_bytes(node->type);
      tensors++;
    }
    live = max64(live, shunt_type_bytes(node->type));
    weight += takes_long_code(choosing->target, node) ? LIGHT_NODES : 1;
  }
  live = max64(live, loaded);
  int64_t items = min64((int64_t)MOST_ITEMS * WORD / live, MOST_NODES / nodes.count);
  choosing->most_items = 1 << floor_log2(max64(items, 1));
  choosing->is_light =
      live == WORD && tensors <= 1 && weight <= LIGHT_NODES && choosing->sweep.reducers.count <= 2;
}

// Left alone, the assembler takes so many that large blocks have a unit to themselves, and it idles
// while they compute.
static int register_limit(const Choosing *choosing, TiledReduceConfig config) {
  if (!choosing->is_light || !choosing->rereads || config.team < USUAL_THREADS)
    return 0;
  return config.loads * config.vector <= USUAL_ITEMS ? 2 * USUAL_ITEMS : 2 * MOST_ITEMS;
}

static int widest_vector(const Choosing *choosing) {
  Expr lead = choosing->sweep.lead;
  return lead ? (int)min64(16 / shunt_type_bytes(lead->type), choosing->most_items) : 1;
}

static int usual_loads(const Choosing *choosing, int vector) {
  Expr lead = choosing->sweep.lead;
  int64_t loads = lead ? LOADS * 16 / (vector * shunt_type_bytes(lead->type)) : LOADS;
  return (int)min64(min64(loads, 16), choosing->most_items / vector);
}

// Enough partitions for so many waves of blocks, each of whole rounds.
static int partition_for(const Choosing *choosing, int64_t threads, int64_t round, int waves) {
  int64_t parts = ceil_div(waves * threads_to_fill(choosing->target), threads);
  int64_t size = min64(ceil_div(choosing->length, parts), REDUCE_MOST_PARTITION / 2);
  return (int)round_up(size, round);
}

// Along rows.

static bool is_aligned_along(const Choosing *choosing, int vector) {
  return vector == 1 ||
         (choosing->length % vector == 0 &&
          index_contiguous_on_runs(choosing->sweep.lead->operands[0], REDUCE_ITEM, vector));
}

// A row of `least_vectors` is worth the single items at its edges.
static int vector_along(const Choosing *choosing, int64_t least_vectors) {
  const Sweep *sweep = &choosing->sweep;
  bool has_edges = sweep_row_start(sweep) && !sweep->ordered;
  int vector = widest_vector(choosing);
  while (!is_aligned_along(choosing, vector) &&
         !(has_edges && choosing->length >= least_vectors * vector))
    vector /= 2;
  return vector;
}

static TiledReduceConfig held_by(const Choosing *choosing, int vector, int64_t members,
                                 int most_team) {
  TiledReduceConfig config = {.team = (int)min64(members, most_team),
                              .vector = vector,
                              .loads = (int)ceil_div(choosing->length / vector, members)};
  config.cluster = (int)(members / config.team);
  int64_t rows = min64(usual_loads(choosing, vector) / config.loads,
                       members * choosing->rows / threads_to_fill(choosing->target));
  config.rows = (int)max64(min64(rows, 8), 1);
  config.registers = register_limit(choosing, config);
  return config;
}

// False if the row does not fit.
static bool offer_held(Choosing *choosing, int vector, int most_items, int most_team,
                       int most_cluster) {
  int64_t vectors = choosing->length / vector, fill = threads_to_fill(choosing->target);
  int64_t members = next_power_of_two(ceil_div(vectors, most_items / vector));
  if (members > (int64_t)most_team * most_cluster)
    return false;
  if (members == 1 && vectors >= LOADS) // Two neighbours take whole sectors.
    members = 2;
  while (members < min64(vectors, (int64_t)most_team * most_cluster) &&
         2 * members * choosing->rows < fill)
    members *= 2;
  TiledReduceConfig config = held_by(choosing, vector, members, most_team);
  offer(choosing, config, max64(config.team, LEAST_THREADS));
  return true;
}

// A small team's loads reach many lines for little of each. Where a row is not aligned, a team with
// a member for each item of an edge may be faster, for all its shuffles and idle lanes.
static void offer_wider_teams(Choosing *choosing) {
  enum { LEAST_VECTORS = 4, LEAST_TEAM = 4 };
  Expr lead = choosing->sweep.lead;
  if (!lead || is_aligned_along(choosing, widest_vector(choosing)) ||
      choosing->length * shunt_type_bytes(lead->type) <= CACHE_LINE_BYTES / 2)
    return;
  int least = choosing->configs.items[0].tiled_reduce.team;
  for (int vector = vector_along(choosing, LEAST_VECTORS); vector >= LEAST_TEAM && vector > least;
       vector /= 2)
    if (choosing->length <= (int64_t)vector * choosing->most_items)
      offer(choosing, held_by(choosing, vector, vector, vector), LEAST_THREADS);
}

// With the fewest registers that do, and in one block if it can, since a cluster's barriers are
// slow.
static void offer_long_held(Choosing *choosing, int vector) {
  int usual = (int)min64(USUAL_ITEMS, choosing->most_items);
  int most = choosing->is_light ? choosing->most_items : usual;
  int cluster = target_has(choosing->target, FEATURE_CLUSTERS) ? MOST_CLUSTER : 1;
  int team = choosing->is_light ? MANY_THREADS : USUAL_THREADS;
  const int limits[][3] = {
      {usual, team, 1}, {most, team, 1}, {most, USUAL_THREADS, cluster}, {most, team, cluster}};
  for (int i = 0; i < COUNT_OF(limits); i++)
    if (offer_held(choosing, vector, limits[i][0], limits[i][1], limits[i][2]))
      return;
}

// More threads where rows are few, or where fewer rows at a time would stay in L2 to be read again.
static int streaming_team(const Choosing *choosing, int vector, int loads) {
  const Target *target = choosing->target;
  int team = USUAL_THREADS, most = choosing->is_light ? MOST_THREADS : USUAL_THREADS;
  int64_t row_bytes =
      choosing->sweep.lead ? choosing->length * shunt_type_bytes(choosing->sweep.lead->type) : 0;
  while (team < most && (int64_t)team * loads < choosing->length / vector &&
         (choosing->rereads ? row_bytes * target->compute_units * (MOST_THREADS / team) >
                                      target->l2_bytes * 2 / 3 ||
                                  choosing->rows < target->compute_units
                            : team * choosing->rows < 4 * threads_to_fill(target)))
    team *= 2;
  return team;
}

// DRAM is fastest where the loads in flight are near each other. So a long read is cut into one
// round for each of the largest blocks, unless that leaves too many states to merge at once.
static void offer_partitions(Choosing *choosing, TiledReduceConfig config) {
  int64_t items = (int64_t)config.loads * config.vector;
  config.team = USUAL_THREADS;
  config.partition = partition_for(choosing, config.team * choosing->rows, config.team * items, 4);
  if (config.partition > config.team * items && choosing->is_light && !choosing->rereads) {
    config.team = 1 << floor_log2(min64(choosing->target->unit_threads / 2, MOST_THREADS));
    int64_t least =
        min64(ceil_div(choosing->length, REDUCE_MERGED_AT_ONCE), REDUCE_MOST_PARTITION / 2);
    config.partition = (int)round_up(least, config.team * items);
  }
  if (config.partition < choosing->length)
    offer(choosing, config, config.team);
}

static void offer_along(Choosing *choosing) {
  enum { LEAST_VECTORS = 16 };
  int vector = vector_along(choosing, LEAST_VECTORS), loads = usual_loads(choosing, vector);
  if (offer_held(choosing, vector, loads * vector, USUAL_THREADS, 1)) {
    offer_wider_teams(choosing);
    return;
  }
  if (choosing->rereads)
    offer_long_held(choosing, vector);

  TiledReduceConfig config = {.team = streaming_team(choosing, vector, loads),
                              .vector = vector,
                              .loads = loads,
                              .rows = 1,
                              .cluster = 1};
  config.registers = register_limit(choosing, config);
  if (choosing->length <= REDUCE_MOST_PARTITION)
    offer(choosing, config, config.team);
  offer_partitions(choosing, config);
}

// Across rows.

static int vector_across(const Choosing *choosing) {
  enum { MOST_STATES = 16 };
  int vector = widest_vector(choosing);
  Expr offset = choosing->sweep.lead->operands[0];
  while (vector > 1 &&
         (choosing->rows % vector || !index_contiguous_on_runs(offset, REDUCE_ROW, vector) ||
          vector * (choosing->sweep.parameter_count / 2) > MOST_STATES))
    vector /= 2;
  return vector;
}

// Where rows are too few to fill the GPU, large blocks of a few rows each still need no second
// launch. Only a small problem gains by that.
static void offer_tall(Choosing *choosing, TiledReduceConfig config, int teams) {
  int64_t runs = choosing->rows / config.vector, length = choosing->length;
  int units = choosing->target->compute_units, loads = usual_loads(choosing, config.vector);
  int64_t run_bytes = (int64_t)config.vector * shunt_type_bytes(choosing->sweep.lead->type);
  if (ceil_div(runs, teams) >= 2 * (int64_t)units ||
      length > choosing->target->l2_bytes / (runs * run_bytes))
    return;
  while (teams * run_bytes > SECTOR_BYTES && ceil_div(runs, teams / 2) <= units)
    teams /= 2;
  int64_t team = min64((choosing->is_light ? MANY_THREADS : USUAL_THREADS) / teams,
                       next_power_of_two(ceil_div(length, loads)));
  if (team <= config.team)
    return;
  config.team = (int)team;
  config.loads = (int)min64(loads, ceil_div(length, team));
  offer(choosing, config, max64(team * teams, choosing->target->lanes));
}

static void offer_across(Choosing *choosing) {
  const Target *target = choosing->target;
  int vector = vector_across(choosing), loads = usual_loads(choosing, vector);
  int64_t runs = choosing->rows / vector, length = choosing->length;
  int teams = (int)min64(target->lanes, next_power_of_two(runs));
  int64_t most_team = min64(USUAL_THREADS / teams, next_power_of_two(ceil_div(length, loads)));
  TiledReduceConfig config = {.team = 1, .across = 1, .vector = vector, .rows = 1, .cluster = 1};
  // Threads share a row only to fill the GPU, or to hold the row.
  while (config.team < most_team &&
         (config.team * runs < 4 * threads_to_fill(target) || choosing->rereads))
    config.team *= 2;
  config.loads = (int)min64(loads, ceil_div(length, config.team));
  config.rows =
      (int)max64(1, min64(min64(loads / config.loads, LOADS), runs / threads_to_fill(target)));
  int64_t threads = max64((int64_t)config.team * teams, LEAST_THREADS);
  if (length <= REDUCE_MOST_PARTITION)
    offer(choosing, config, threads);
  offer_tall(choosing, config, teams);
  config.partition =
      partition_for(choosing, config.team * runs, (int64_t)config.team * config.loads * 4, 1);
  if (config.partition < length)
    offer(choosing, config, threads);
}

Configs select_tiled_reduce(const Problem *problem, const Target *target) {
  Choosing choosing = {problem, target, .rows = problem_points(problem, problem->rank - 1),
                       .length = problem->extents[problem->rank - 1]};
  if (sweep_of(problem, 0, false, &choosing.sweep))
    return choosing.configs; // The gate has said why.
  weigh_items(&choosing);
  choosing.rereads = choosing.sweep.pass_count > 1 || sweep_writes_items(&choosing.sweep);
  if (choosing.sweep.lies_across)
    offer_across(&choosing);
  else
    offer_along(&choosing);
  return choosing.configs;
}
