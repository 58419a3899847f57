// Configs for the tiled GEMM: a menu's shapes, cut down to the problem.
#include <string.h>

#include "kernels/gemm/operands.h"
#include "kernels/gemm/tiling.h"
#include "policy/select/gemm_menus.h"
#include "policy/select/selectors.h"
#include "support/numbers.h"
#include "tile/thread.h"

typedef struct Selection {
  const Problem *problem;
  const Target *target;
  GemmOperands operands;
  int element_bytes;
  Configs configs;
} Selection;

static int fitted(int size, int64_t extent, int least) {
  return (int)max64(least, min64(size, next_power_of_two(extent)));
}

// Each band reads the other operand again. Where that does not stay in L2, a band is as tall as
// keeps its own rows there, and at least so tall that the tiles in flight cover about a square.
static int band_for(const Selection *selection, int rows, int columns, int64_t column_extent) {
  enum { USUAL = 8, TALLEST = 16 }; // Past that, a band's stores scatter over too many pages.
  int64_t line_bytes = selection->problem->extents[AXIS_K] * selection->element_bytes;
  int64_t l2_bytes = selection->target->l2_bytes, lines_in_l2 = l2_bytes / 4 / line_bytes;
  // Narrow tiles of wgmma take all of L2's rate, and measure up to a fifth slower in a tall band.
  if (2 * columns < 3 * rows && target_has(selection->target, FEATURE_WGMMA))
    return column_extent <= l2_bytes / 3 / line_bytes ? USUAL / 2 : USUAL;
  int64_t square = max64(USUAL, USUAL * next_power_of_two(columns) / rows);
  bool taller = column_extent > lines_in_l2 && lines_in_l2 >= (int64_t)TALLEST * rows;
  return (int)max64(square, taller ? TALLEST : 0);
}

// How the tile lies on the problem.
typedef struct Stance {
  const Menu *menu;
  bool swap;
  int raw_bytes; // Of an element of the raw operand, or 0.
  int columns;   // In place of the shape's, or 0.
} Stance;

// Twins share what the shape gives their side. Rows cannot be fewer than the warps need, so there
// the twins take turns in a step of half the depth, and the columns give way.
static Shape share_with_twin(Shape shape, bool on_rows, int columns) {
  enum { MOST_SUMS_A_WARP = 32 * 128 };
  if (!on_rows) {
    shape.columns = (int)max64(shape.columns / 2, 32);
    return shape;
  }
  if (shape.depth_bytes > 128)
    shape.depth_bytes /= 2;
  if (2 * shape.rows * columns > MOST_SUMS_A_WARP * shape.warps)
    shape.columns /= 2;
  return shape;
}

// An operand that lies along the columns is fetched in whole lines, and slowly unless they are
// aligned.
static int column_grain(const Selection *selection, bool swap) {
  const GemmOperands *operands = &selection->operands;
  const DotOperand *operand = swap ? &operands->lhs : &operands->rhs;
  bool lies_along =
      gemm_lies_along_side(operand) && !tile_wants_depth_inner(selection->target, operand->format);
  return lies_along ? CACHE_LINE_BYTES / selection->element_bytes : 16;
}

static TiledGemmConfig fit_shape(const Selection *selection, Stance stance, Shape shape) {
  const Menu *menu = stance.menu;
  const Gemm *gemm = &selection->problem->gemm;
  const int64_t *extents = selection->problem->extents;
  bool swap = stance.swap;
  int64_t row_extent = extents[swap ? AXIS_N : AXIS_M];
  int64_t column_extent = extents[swap ? AXIS_M : AXIS_N];
  bool twin_rows = gemm->twin && (gemm->twin_side == AXIS_N) == swap;
  bool twin_columns = gemm->twin && !twin_rows;
  if (gemm->twin)
    shape = share_with_twin(shape, twin_rows, fitted(shape.columns, column_extent, 1));
  int rows = fitted(shape.rows, row_extent, menu->least_rows);
  int columns = fitted(shape.columns, column_extent, menu->least_columns);
  if (stance.columns)
    columns = stance.columns;
  else if (!is_power_of_two(columns))
    columns -= columns % column_grain(selection, swap);
  int bytes = selection->element_bytes, row_bytes = stance.raw_bytes ? stance.raw_bytes : bytes;
  int depth = fitted(shape.depth_bytes / bytes, extents[AXIS_K],
                     (int)max64(8, 32 / min64(bytes, row_bytes)));
  int warps = rows < shape.rows ? 4 : shape.warps;

  int teams = (int)max64(shape.teams, 1);
  int room = selection->target->block_shared_bytes / (int)max64(shape.blocks, 1) -
             menu->staging_bytes_a_warp * warps * teams - 1024;
  int most_stages = shape.most_stages ? shape.most_stages : menu->most_stages;
  int stage_bytes = ((rows << twin_rows) * row_bytes + (columns << twin_columns) * bytes) * depth;
  return (TiledGemmConfig){.tile_m = swap ? columns : rows,
                           .tile_n = swap ? rows : columns,
                           .tile_k = depth,
                           .warps = warps,
                           .teams = teams,
                           .stages = (int)max64(min64(most_stages, room / stage_bytes), 2),
                           .split_k = 1,
                           .cluster = row_extent > rows && shape.cluster ? shape.cluster : 1,
                           .band = band_for(selection, rows << twin_rows, columns << twin_columns,
                                            column_extent << twin_columns),
                           .swap = swap,
                           .raw = stance.raw_bytes > 0};
}

// As many parts as give every compute unit a tile, while each part still fills its pipeline.
static int splits_to_fill(const Selection *selection, int64_t tiles, int64_t steps, int most) {
  enum { LEAST_STEPS = 4 };
  int64_t splits =
      min64(selection->target->compute_units / tiles, min64(steps / LEAST_STEPS, most));
  return splits < 2 ? 1 : (int)ceil_div(steps, ceil_div(steps, splits));
}

// Splits all tiles if they are few, and else those of a last wave that would leave most units idle.
// After many waves that gains too little to be worth weighing.
static TiledGemmConfig split_to_fill(const Selection *selection, TiledGemmConfig config) {
  enum { MOST_SPLITS = 128, MOST_TAIL_SPLITS = 8, MOST_WAVES = 12 };
  const int64_t *extents = selection->problem->extents;
  Tiling tiling = tiling_of(selection->problem, config);
  int64_t wave = max64(selection->target->compute_units / config.cluster, 1);
  int64_t tail = tiling.groups % wave;
  if (tiling.groups < wave) {
    int64_t tiles = extents[AXIS_BATCH] * ceil_div(extents[AXIS_M], config.tile_m) *
                    ceil_div(extents[AXIS_N], config.tile_n);
    config.split_k = splits_to_fill(selection, tiles, tiling.steps, MOST_SPLITS);
  } else if (tail && tiling.groups < MOST_WAVES * wave) {
    config.split_k =
        splits_to_fill(selection, tail * config.cluster, tiling.steps, MOST_TAIL_SPLITS);
    config.tail = config.split_k > 1 ? (int)tail : 0;
  }
  return config;
}

// How long the busiest unit works, in columns. A tile costs a few more than it has.
static int64_t busiest_load(const Selection *selection, TiledGemmConfig config, int columns) {
  enum { OVERHEAD_COLUMNS = 24 };
  *(config.swap ? &config.tile_m : &config.tile_n) = columns;
  int64_t tiles = tiling_of(selection->problem, config).groups * config.cluster;
  return ceil_div(tiles, selection->target->compute_units) * (columns + OVERHEAD_COLUMNS);
}

// The width that fills whole waves best, or 0 if a smaller shape does that.
static int best_columns(const Selection *selection, TiledGemmConfig config) {
  int widest = config.swap ? config.tile_m : config.tile_n, best = widest;
  int grain = column_grain(selection, config.swap), half = (int)next_power_of_two(widest) / 2;
  for (int columns = widest - grain; columns >= max64(half, grain); columns -= grain)
    if (busiest_load(selection, config, columns) < busiest_load(selection, config, best))
      best = columns;
  return best > half ? best : 0;
}

static void offer(Selection *selection, TiledGemmConfig tiled) {
  // A second team would have nothing to do.
  if (tiled.teams > 1 &&
      tiling_of(selection->problem, tiled).items <= selection->target->compute_units)
    return;
  Config config = {{0}};
  config.tiled_gemm = tiled;
  for (int i = 0; i < selection->configs.count; i++)
    if (memcmp(selection->configs.items[i].values, config.values, sizeof config.values) == 0)
      return;
  PUSH(expr_arena(selection->problem->pool), &selection->configs, config);
}

// Small tiles are for filling the GPU, or for a thin problem. Else they only fetch more.
static bool is_needlessly_small(const Selection *selection, TiledGemmConfig config) {
  enum { SIDE = 128, MANY_WAVES = 8 };
  const int64_t *extents = selection->problem->extents;
  return config.tile_m * config.tile_n * gemm_product_count(&selection->problem->gemm) <
             SIDE * SIDE &&
         min64(extents[AXIS_M], extents[AXIS_N]) >= 2 * SIDE &&
         tiling_of(selection->problem, config).groups >=
             (int64_t)MANY_WAVES * selection->target->compute_units;
}

// The columns that leave a team's epilogue enough registers for its loads and its long functions,
// as audits found.
static int most_team_columns(const Problem *gemm) {
  enum { WITH_ONE_VECTOR = 192 };
  ExprList nodes = expr_nodes(&gemm->outputs->value, 1);
  int loaded_sides = 0;
  bool is_long = gemm->output_count > 1;
  for (int i = 0; i < nodes.count; i++) {
    Expr node = nodes.items[i];
    is_long |= select_is_long_function(node) && node->op != EXPR_TANH;
    if (node->op == EXPR_LOAD)
      loaded_sides += __builtin_popcount(node->axes & gemm_sides(true, true));
  }
  if (is_long || loaded_sides > 1)
    return USUAL_SUM_REGISTERS;
  return loaded_sides ? WITH_ONE_VECTOR : MOST_SUM_REGISTERS;
}

static void offer_menu(Selection *selection, Stance stance) {
  for (const Shape *listed = stance.menu->shapes; listed->rows; listed++) {
    Shape shape = *listed;
    if (shape.teams)
      shape.columns = (int)min64(shape.columns, most_team_columns(selection->problem));
    TiledGemmConfig config = fit_shape(selection, stance, shape);
    if (stance.menu->free_columns && is_needlessly_small(selection, config))
      continue;
    offer(selection, config);
    offer(selection, split_to_fill(selection, config));
    if (stance.menu->free_columns && config.cluster == 1) {
      Stance trimmed = stance;
      trimmed.columns = best_columns(selection, config);
      offer(selection, fit_shape(selection, trimmed, shape));
    }
  }
}

// The sides whose operands would pass through registers, which a copy made beforehand avoids.
static uint32_t threaded_sides(const Selection *selection) {
  for (int i = 0; i < selection->configs.count; i++) {
    Schedule trial = schedule_begin(selection->problem, selection->target);
    if (tiled_gemm(&trial, &selection->configs.items[i]))
      continue;
    uint32_t fetches = tile_facts(trial.steps.items[0].kernel)->threaded_fetches, sides = 0;
    for (int j = 0; j < selection->operands.count; j++)
      sides |= fetches >> j & 1 ? AXIS_BIT(selection->operands.of[j].side_axis) : 0;
    return sides;
  }
  return 0;
}

// For the configs from `first` on.
static void offer_copies(Selection *selection, int first, uint32_t sides) {
  for (int i = first, end = selection->configs.count; i < end; i++) {
    for (uint32_t copies = sides; copies; copies = (copies - 1) & sides) {
      TiledGemmConfig config = selection->configs.items[i].tiled_gemm;
      config.copy_lhs = (copies & AXIS_BIT(AXIS_M)) != 0;
      config.copy_rhs = (copies & AXIS_BIT(AXIS_N)) != 0;
      offer(selection, config);
    }
  }
}

// The bytes of an element if the side's operands can be copied on chip as they lie, else 0.
static int raw_bytes(const Selection *selection, int side_axis) {
  const GemmOperands *operands = &selection->operands;
  int bytes = 0;
  for (const DotOperand *operand = operands->of; operand < operands->of + operands->count;
       operand++) {
    if (operand->side_axis != side_axis)
      continue;
    Expr load = gemm_raw_load(operand);
    if (!load)
      return 0;
    bytes = (int)max64(bytes, shunt_type_bytes(load->type));
    int vector = BUFFER_ALIGNMENT / shunt_type_bytes(load->type);
    if (!index_contiguous_on_runs(load->operands[0], index_fastest_axis(load->operands[0]), vector))
      return 0;
  }
  return bytes;
}

Configs select_tiled_gemm(const Problem *problem, const Target *target) {
  GemmOperands operands = gemm_operands(problem, target, gemm_tiled_formats(target));
  Selection selection = {
      problem, target, operands, shunt_type_bytes(operands.lhs.element->type), {0}};
  const int64_t *extents = problem->extents;
  const Menu *menu = gemm_menu(target, &operands.lhs);
  bool swap = extents[AXIS_M] < min64(menu->least_rows, extents[AXIS_N]) && menu->free_columns;
  offer_menu(&selection, (Stance){menu, .swap = swap});
  uint32_t threaded = threaded_sides(&selection);
  offer_copies(&selection, 0, threaded);

  // Of two that could be raw, the smaller is the cheaper to copy.
  bool rhs_is_raw = threaded == AXIS_BIT(AXIS_N) ||
                    (threaded != AXIS_BIT(AXIS_M) && extents[AXIS_N] > extents[AXIS_M]);
  int side = rhs_is_raw ? AXIS_N : AXIS_M, first_raw = selection.configs.count;
  Stance raw = {menu->raw, rhs_is_raw, .raw_bytes = raw_bytes(&selection, side)};
  if (threaded && raw.menu && raw.raw_bytes) {
    offer_menu(&selection, raw);
    offer_copies(&selection, first_raw, threaded & ~AXIS_BIT(side));
  }
  return selection.configs;
}
