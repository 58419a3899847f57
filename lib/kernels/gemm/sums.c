#include "kernels/gemm/sums.h"

#include "kernels/families.h"
#include "support/numbers.h"
#include "tile/thread.h"

static int64_t tail_tiles(const Tiling *tiling) {
  return (int64_t)tiling->config.tail * tiling->config.cluster;
}

// The elements of one split's partial sums. A tail's lie tile after tile, edges and all.
static int64_t split_points(const Problem *gemm, const Tiling *tiling) {
  TiledGemmConfig config = tiling->config;
  return config.tail ? tail_tiles(tiling) * config.tile_m * config.tile_n
                     : problem_points(gemm, AXIS_K);
}

Partials gemm_add_partials(Schedule *schedule, const Problem *gemm, const Tiling *tiling,
                           shunt_type_t type) {
  Partials partials = {.type = type};
  int splits = tiling->config.split_k;
  for (int i = 0; splits > 1 && i < gemm_product_count(&gemm->gemm); i++)
    partials.buffers[i] = schedule_add_scratch(schedule, type, splits * split_points(gemm, tiling));
  return partials;
}

// Row-major over (batch, M, N).
static Expr point_of(ExprPool *pool, const int64_t *extents) {
  Expr coordinates[AXIS_K];
  for (int axis = 0; axis < AXIS_K; axis++)
    coordinates[axis] = expr_coordinate(pool, axis, extents[axis]);
  return index_linearize(pool, coordinates, extents, AXIS_K);
}

Problem gemm_before_sum(const Problem *gemm, const Tiling *tiling, const Partials *partials) {
  ExprPool *pool = gemm->pool;
  Problem before = *gemm;
  if (tiling->config.split_k == 1 || tiling->config.tail)
    return before;
  Expr split = expr_coordinate(pool, AXIS_SPLIT, tiling->config.split_k);
  Expr offset =
      index_add(index_scale(split, split_points(gemm, tiling)), point_of(pool, gemm->extents));
  before.output_count = gemm_product_count(&gemm->gemm);
  Output *outputs = NEW_ARRAY(expr_arena(pool), Output, before.output_count);
  for (int i = 0; i < before.output_count; i++)
    outputs[i] = (Output){partials->buffers[i], offset, expr_parameter(pool, i, partials->type)};
  before.outputs = outputs;
  return before;
}

static void store_outputs(Kernel *kernel, const Problem *gemm, const Window *window,
                          const Expr *sums) {
  for (const Output *output = gemm->outputs; output < gemm->outputs + gemm->output_count; output++)
    tile_store(kernel, window, output->buffer, output->offset,
               expr_substitute(tile_at(kernel, window, output->value), EXPR_PARAMETER, sums,
                               gemm_product_count(&gemm->gemm)));
}

void gemm_store_sums(Kernel *kernel, const Problem *gemm, const Tiling *tiling,
                     const Partials *partials, const Item *item, const Expr *sums) {
  TiledGemmConfig config = tiling->config;
  if (!config.tail) {
    store_outputs(kernel, gemm, &item->window, sums);
    return;
  }
  TILE_IF (kernel, expr_not(item->in_tail))
    store_outputs(kernel, gemm, &item->window, sums);
  TILE_IF (kernel, item->in_tail) {
    Window part = {{tail_tiles(tiling) * config.split_k, config.tile_m, config.tile_n},
                   .origin[AXIS_BATCH] = item->part};
    for (int i = 0; i < gemm_product_count(&gemm->gemm); i++)
      tile_store(kernel, &part, partials->buffers[i], point_of(gemm->pool, part.extents), sums[i]);
  }
}

static void add_up(const Problem *gemm, const Tiling *tiling, const Partials *partials, Expr point,
                   Expr wanted, Expr *out_totals) {
  ExprOp add = type_is_float(partials->type) ? EXPR_ADDF : EXPR_ADDI;
  for (int i = 0; i < gemm_product_count(&gemm->gemm); i++) {
    for (int split = 0; split < tiling->config.split_k; split++) {
      Expr part = expr_load_if(partials->buffers[i], partials->type,
                               index_offset(point, split * split_points(gemm, tiling)), wanted);
      out_totals[i] = split ? expr_binary(add, out_totals[i], part) : part;
    }
  }
}

// A block takes a few rows of a tile, so that a few tiles still give every compute unit some.
static Kernel *tail_sum_kernel(const Problem *gemm, const Target *target, const Tiling *tiling,
                               const Partials *partials) {
  enum { WARPS = 4, BLOCK_ELEMENTS = 1024 };
  TiledGemmConfig config = tiling->config;
  int rows =
      (int)min64(config.tile_m & -config.tile_m, BLOCK_ELEMENTS / next_power_of_two(config.tile_n));
  int64_t piece[] = {1, rows, config.tile_n};
  int64_t counts[] = {config.tail, config.cluster, config.tile_m / rows};
  KernelShape shape = {.warps = WARPS};
  tile_fit_shape(&shape, (int[]){1, rows, config.tile_n}, AXIS_K);
  Kernel *kernel = tile_kernel(gemm->pool, target, shape);
  TILE_FOR_EACH_ITEM (kernel, item, tail_tiles(tiling) * counts[2]) {
    Expr digits[3], totals[GEMM_MOST_PRODUCTS];
    index_delinearize(item, counts, 3, digits);
    Window window = tiling_place_group(kernel, tiling,
                                       index_offset(digits[0], tiling->whole_groups), digits[1]);
    window.origin[AXIS_M] = index_add(window.origin[AXIS_M], index_scale(digits[2], rows));
    Expr within = tile_at(kernel, &(Window){.extents = {1, rows, config.tile_n}},
                          point_of(gemm->pool, piece));
    Expr point = index_add(index_scale(item, rows * piece[AXIS_N]), within);
    add_up(gemm, tiling, partials, point,
           tile_inside(kernel, &window, AXIS_BIT(AXIS_M) | AXIS_BIT(AXIS_N)), totals);
    store_outputs(kernel, gemm, &window, totals);
  }
  return kernel;
}

Refusal gemm_add_sum(Schedule *schedule, const Problem *gemm, const Tiling *tiling,
                     const Partials *partials) {
  TiledGemmConfig config = tiling->config;
  if (config.split_k == 1)
    return NULL;
  // The cost of a tail's sum is that of a map over its tiles.
  Problem summed = *gemm;
  if (config.tail) {
    summed.extents[AXIS_BATCH] = tail_tiles(tiling);
    summed.extents[AXIS_M] = config.tile_m;
    summed.extents[AXIS_N] = config.tile_n;
  }
  Expr totals[GEMM_MOST_PRODUCTS];
  add_up(gemm, tiling, partials, point_of(gemm->pool, summed.extents), expr_bool(gemm->pool, true),
         totals);
  Problem map = problem_epilogue(&summed, totals);
  return config.tail
             ? schedule_add_kernel(schedule, JOB_SUM, &map,
                                   tail_sum_kernel(gemm, schedule->target, tiling, partials))
             : schedule_map(schedule, JOB_SUM, &map);
}
