// Configs for the tiled GEMM: a few tile shapes for each kind of instruction, cut down to the
// problem.
#include <string.h>

#include "kernels/gemm/operands.h"
#include "kernels/gemm/tiling.h"
#include "policy/select/selectors.h"
#include "support/numbers.h"

// Rows are the side that the instruction wants long.
typedef struct Shape {
  int rows, columns, depth_bytes, warps;
  int cluster, teams, blocks; // The last share a compute unit. 0 stands for 1.
  int most_stages;            // 0 for the menu's.
} Shape;

typedef struct Menu {
  int least_rows, least_columns, most_stages;
  int staging_bytes_a_warp; // Shared memory to leave beside the stages.
  Shape shapes[12];         // Largest first; zeros end it.
} Menu;

// clang-format off
// Teams store while they fetch, and measure faster with a stage fewer than would fit.
static const Menu wgmma_menu = {64, 16, 8, 4096, {
    {128, 256, 128, 8, .cluster = 2},
    {128, 256, 128, .warps = 8},
    {256, 128, 128, .warps = 8},
    {128, 128, 128, 4, .cluster = 2, .teams = 2, .most_stages = 5},
    {128, 128, 128, 4, .teams = 2, .most_stages = 5},
    {128, 128, 128, .warps = 8},
    {128,  64, 128, .warps = 8},
    { 64,  64, 128, .warps = 4},
    { 64,  32, 256, .warps = 4},
    { 64,  32, 512, 4, .blocks = 2}}};

// For a raw operand. Its warps stop at every step, so steps are long and several warpgroups share a
// compute unit.
static const Menu raw_wgmma_menu = {64, 16, 8, 4096, {
    {128, 256, 128, .warps = 8},
    {128, 128, 256, .warps = 8},
    {128,  32, 512, .warps = 8},
    { 64,  64, 256, 4, .blocks = 2},
    { 64,  32, 512, 4, .blocks = 2}}};

// Each warp has whole rows.
static const Menu raw_mma_sync_menu = {64, 16, 4, 0, {
    {128, 128, 128, .warps = 8},
    { 64,  64, 256, 4, .blocks = 2}}};

static const Menu mma_sync_menu = {32, 16, 4, 0, {
    {128, 256,  64, .warps = 8},
    {128, 128,  64, .warps = 4},
    {128,  64, 128, .warps = 4},
    { 64,  64, 128, .warps = 4},
    { 64,  32, 128, .warps = 4}}};

// Beside tcgen05, fp8 fragments take so many registers that a 64x64 part for each warp spills.
static const Menu small_mma_sync_menu = {32, 16, 4, 0, {
    {128, 128,  64, .warps = 8},
    {128,  64, 128, .warps = 4},
    { 64,  32, 128, .warps = 4}}};

// The loads of AMD's next stage wait in registers, so two stages in shared memory are enough.
static const Menu mfma_menu = {32, 32, 2, 0, {
    {256, 256,  64, .warps = 8},
    {256, 128,  64, .warps = 4},
    {128, 128, 128, .warps = 4},
    {128,  64, 128, .warps = 4},
    { 64,  64, 128, .warps = 4},
    { 32,  32, 256, .warps = 4}}};

static const Menu wmma_menu = {32, 32, 2, 0, {
    {128, 128,  64, .warps = 8},
    {128,  64,  64, .warps = 4},
    { 64,  64, 128, .warps = 4},
    { 32,  32, 128, .warps = 4}}};

static const Menu fma_menu = {16, 16, 3, 0, {
    {128, 128,  64, .warps = 8},
    { 64,  64,  64, .warps = 4},
    { 32,  32, 128, .warps = 4}}};

// RDNA's 64-bit arithmetic is too slow to gain from a larger tile, which would spill.
static const Menu slow_fma_menu = {16, 16, 2, 0, {
    { 32,  32,  64, .warps = 4}}};
// clang-format on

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
// keeps its own rows there. It is always tall enough for the tiles in flight to cover about a
// square.
static int band_for(const Selection *selection, int rows, int columns, int64_t column_extent) {
  enum { TALLEST = 16 }; // Past this, a band's stores scatter over too many pages.
  int64_t line_bytes = selection->problem->extents[AXIS_K] * selection->element_bytes;
  int64_t lines_in_l2 = selection->target->l2_bytes / 4 / line_bytes;
  int64_t square = max64(8, (int64_t)8 * columns / rows);
  bool taller = column_extent > lines_in_l2 && lines_in_l2 >= (int64_t)TALLEST * rows;
  return (int)max64(square, taller ? TALLEST : 0);
}

// How the tile lies on the problem.
typedef struct Stance {
  const Menu *menu;
  bool swap;
  int raw_bytes; // Of an element of the raw operand, or 0.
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

static void offer(Selection *selection, TiledGemmConfig tiled) {
  Config config = {{0}};
  config.tiled_gemm = tiled;
  for (int i = 0; i < selection->configs.count; i++)
    if (memcmp(selection->configs.items[i].values, config.values, sizeof config.values) == 0)
      return;
  PUSH(expr_arena(selection->problem->pool), &selection->configs, config);
}

static void offer_menu(Selection *selection, Stance stance) {
  for (const Shape *shape = stance.menu->shapes; shape->rows; shape++) {
    TiledGemmConfig config = fit_shape(selection, stance, *shape);
    offer(selection, config);
    offer(selection, split_to_fill(selection, config));
  }
}

enum { LHS_BIT = 1, RHS_BIT = 2 };

static uint32_t side_bit(int side_axis) {
  return side_axis == AXIS_M ? LHS_BIT : RHS_BIT;
}

// The sides whose operands would pass through registers, which a copy made beforehand avoids.
static uint32_t threaded_sides(const Selection *selection) {
  for (int i = 0; i < selection->configs.count; i++) {
    Schedule trial = schedule_begin(selection->problem, selection->target);
    if (tiled_gemm(&trial, &selection->configs.items[i]))
      continue;
    uint32_t fetches = tile_facts(trial.steps.items[0].kernel)->threaded_fetches, sides = 0;
    for (int j = 0; j < selection->operands.count; j++)
      sides |= fetches >> j & 1 ? side_bit(selection->operands.of[j].side_axis) : 0;
    return sides;
  }
  return 0;
}

// For the configs from `first` on.
static void offer_copies(Selection *selection, int first, uint32_t sides) {
  for (int i = first, end = selection->configs.count; i < end; i++) {
    for (uint32_t copies = sides; copies; copies = (copies - 1) & sides) {
      TiledGemmConfig config = selection->configs.items[i].tiled_gemm;
      config.copy_lhs = (copies & LHS_BIT) != 0;
      config.copy_rhs = (copies & RHS_BIT) != 0;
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

static const Menu *menu_for(const Target *target, const DotOperand *operand) {
  bool is_rdna = target->features & (FEATURE_WMMA | FEATURE_WMMA_PACKED);
  if (operand->format == FORMAT_EXACT)
    return is_rdna && type_bits(operand->element->type) == 64 ? &slow_fma_menu : &fma_menu;
  if (is_rdna)
    return &wmma_menu;
  if (target_has(target, FEATURE_MFMA))
    return &mfma_menu;
  if (target_has(target, FEATURE_TCGEN05) &&
      (operand->format == FORMAT_E4M3 || operand->format == FORMAT_E5M2))
    return &small_mma_sync_menu;
  return target_has(target, FEATURE_WGMMA) ? &wgmma_menu : &mma_sync_menu;
}

static const Menu *raw_menu_beside(const Menu *menu) {
  return menu == &wgmma_menu ? &raw_wgmma_menu : menu == &mma_sync_menu ? &raw_mma_sync_menu : NULL;
}

Configs select_tiled_gemm(const Problem *problem, const Target *target) {
  GemmOperands operands = gemm_operands(problem, target, gemm_tiled_formats(target));
  Selection selection = {
      problem, target, operands, shunt_type_bytes(operands.lhs.element->type), {0}};
  const int64_t *extents = problem->extents;
  const Menu *menu = menu_for(target, &operands.lhs);
  bool swap = extents[AXIS_M] < min64(menu->least_rows, extents[AXIS_N]) && menu == &wgmma_menu;
  offer_menu(&selection, (Stance){menu, .swap = swap});
  uint32_t threaded = threaded_sides(&selection);
  offer_copies(&selection, 0, threaded);

  // Of two that could be raw, the smaller is the cheaper to copy.
  bool rhs_is_raw =
      threaded == RHS_BIT || (threaded != LHS_BIT && extents[AXIS_N] > extents[AXIS_M]);
  int side = rhs_is_raw ? AXIS_N : AXIS_M, first_raw = selection.configs.count;
  Stance raw = {raw_menu_beside(menu), rhs_is_raw, raw_bytes(&selection, side)};
  if (threaded && raw.menu && raw.raw_bytes) {
    offer_menu(&selection, raw);
    offer_copies(&selection, first_raw, threaded & ~side_bit(side));
  }
  return selection.configs;
}
