// GEMM in the tile language: one program for every target, type and layout.
#include "kernels/families.h"
#include "kernels/gemm/batches.h"
#include "kernels/gemm/operands.h"
#include "kernels/gemm/sums.h"
#include "support/numbers.h"

enum { MOST_SPLITS = 256, LARGEST_TILE = 512 };

// Outside the space a raw tile is zero, but its prologue may make anything of that.
static Fetched fetch_raw(Kernel *kernel, const Window *window, DotOperand operand) {
  Expr load = gemm_raw_load(&operand), raw = tile_stream(kernel, window, load);
  Expr prologue = expr_replace(operand.element, load, expr_parameter(load->pool, 0, load->type));
  Expr value = expr_substitute(tile_at(kernel, window, prologue), EXPR_PARAMETER, &raw, 1);
  bool only_casts =
      value->op >= EXPR_EXTSI && value->op <= EXPR_BITCAST && value->operands[0] == raw;
  operand.element = only_casts ? value
                               : expr_select(tile_inside(kernel, window, AXIS_BIT(AXIS_K)), value,
                                             expr_zero(value->pool, value->type));
  return tile_operand(kernel, operand);
}

// Batches may share a matrix, as the tiles of one expert do, unless each lies at a stride of its
// own.
static bool is_read_once(const Tiling *tiling, const DotOperand *operand) {
  View view;
  int64_t readers = operand->side_axis == tiling->rows ? tiling->column_tiles : tiling->row_groups;
  return readers == 1 && (tiling->extents[AXIS_BATCH] == 1 ||
                          (expr_view(operand->element, &view) && view.strides.along[AXIS_BATCH]));
}

static void multiply(Kernel *kernel, const Tiling *tiling, GemmOperands operands, const Item *item,
                     const Expr *sums) {
  TiledGemmConfig config = tiling->config;
  Window windows[GEMM_MOST_OPERANDS];
  for (int i = 0; i < operands.count; i++) {
    windows[i] = item->window;
    operands.of[i].same_in_cluster = operands.of[i].side_axis == tiling->columns;
    operands.of[i].junk_past_side = true;
    operands.of[i].read_once = is_read_once(tiling, &operands.of[i]);
    if (tiling_copies(config, operands.of[i].side_axis))
      windows[i].extents[AXIS_K] = tiling_padded_depth(tiling);
    gemm_pick_batch(kernel, &operands.of[i], &windows[i]);
  }
  TILE_PIPELINED (kernel, step, item->steps, config.stages) {
    Fetched sides[GEMM_RANK] = {0};
    for (int i = 0; i < operands.count; i++) {
      windows[i].origin[AXIS_K] = index_scale(index_add(item->first_step, step), config.tile_k);
      int side = operands.of[i].side_axis;
      bool raw = config.raw && side == tiling->rows;
      sides[side] = (raw ? fetch_raw : tile_fetch)(kernel, &windows[i], operands.of[i]);
      if (i > 0) // A twin takes the place of the operand on its side.
        tile_dot(kernel, sums[i - 1], sides[tiling->rows], sides[tiling->columns]);
    }
  }
}

static Kernel *gemm_kernel(const Problem *gemm, const Target *target, const Tiling *tiling,
                           GemmOperands operands, const Partials *partials) {
  TiledGemmConfig config = tiling->config;
  KernelShape shape = {config.warps, config.cluster, .teams = config.teams,
                       .short_last_items = config.tail};
  tile_fit_shape(&shape, tiling->sizes, GEMM_RANK);
  Kernel *kernel = tile_kernel(gemm->pool, target, shape);
  TILE_FOR_EACH_ITEM (kernel, number, tiling->items) {
    Item item = tiling_place_item(kernel, gemm, tiling, number);
    Expr sums[GEMM_MOST_PRODUCTS] = {0};
    for (int i = 0; i < gemm_product_count(&gemm->gemm); i++)
      sums[i] = tile_variable(kernel, AXIS_BIT(AXIS_M) | AXIS_BIT(AXIS_N),
                              expr_zero(gemm->pool, partials->type));
    multiply(kernel, tiling, operands, &item, sums);
    gemm_store_sums(kernel, gemm, tiling, partials, &item, sums);
  }
  return kernel;
}

static Refusal check_config(const Problem *gemm, TiledGemmConfig config) {
  if (min64(config.tile_m, min64(config.tile_n, config.tile_k)) < 4 ||
      max64(config.tile_m, max64(config.tile_n, config.tile_k)) > LARGEST_TILE)
    return "tile sizes must be from 4 to 512";
  if (config.split_k < 1 || config.split_k > MOST_SPLITS ||
      min64(config.cluster, min64(config.teams, config.band)) < 1)
    return "split_k must be from 1 to 256, and teams, cluster and band at least 1";
  if ((config.swap | config.copy_lhs | config.copy_rhs | config.raw) & ~1)
    return "swap, copy_lhs, copy_rhs and raw must be 0 or 1";
  Tiling tiling = tiling_of(gemm, config);
  if ((config.split_k - 1) * tiling.steps_a_split >= tiling.steps)
    return "K is too short for so many splits: the last would be empty";
  if (config.tail && (config.split_k == 1 || config.tail >= tiling.groups))
    return "a tail needs a split_k of 2 or more, and some tiles before it";
  return NULL;
}

static Refusal check_raw(const GemmOperands *operands, const Tiling *tiling) {
  for (int i = 0; tiling->config.raw && i < operands->count; i++)
    if (operands->of[i].side_axis == tiling->rows && !gemm_raw_load(&operands->of[i]))
      return "a raw operand must be made from one strided matrix in memory";
  return NULL;
}

Refusal tiled_gemm(Schedule *schedule, const Config *whole_config) {
  TiledGemmConfig config = whole_config->tiled_gemm;
  const Problem *problem = schedule->problem;
  const Target *target = schedule->target;
  GemmOperands operands = gemm_operands(problem, target, gemm_tiled_formats(target));
  Refusal refusal = check_config(problem, config);
  if (refusal)
    return refusal;
  Tiling tiling = tiling_of(problem, config);
  // Zeros that a copy holds are fetched faster than those that are filled in.
  const int64_t *extents = problem->extents;
  int64_t padded[] = {extents[AXIS_BATCH], extents[AXIS_M], extents[AXIS_N],
                      tiling_padded_depth(&tiling)};
  GemmCopies copies = {gemm_sides(config.copy_lhs, config.copy_rhs),
                       tile_wants_depth_inner(target, operands.of->format), padded};
  if ((refusal = gemm_copy_operands(schedule, &operands, copies)) ||
      (refusal = check_raw(&operands, &tiling)))
    return refusal;

  Problem gemm = gemm_with_operands(problem, &operands);
  Partials partials = gemm_add_partials(schedule, &gemm, &tiling, problem->gemm.lhs->type);
  Problem first = gemm_before_sum(&gemm, &tiling, &partials);
  refusal = schedule_add_kernel(schedule, JOB_GEMM, &first,
                                gemm_kernel(&first, target, &tiling, operands, &partials));
  return refusal ? refusal : gemm_add_sum(schedule, &gemm, &tiling, &partials);
}
