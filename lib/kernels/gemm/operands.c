#include "kernels/gemm/operands.h"

#include "expr/casts.h"
#include "kernels/families.h"
#include "support/numbers.h"

bool gemm_is_byte_as_float(Expr value) {
  return (value->op == EXPR_SITOFP || value->op == EXPR_UITOFP) &&
         type_bits(value->operands[0]->type) <= 8 && type_bits(value->type) >= 16;
}

static uint32_t formats_that_hold(Expr factor, bool relaxed) {
  enum {
    SINGLES = FORMAT_BIT(FORMAT_TF32) | FORMAT_BIT(FORMAT_F32),
    HALVES = FORMAT_BIT(FORMAT_F16) | FORMAT_BIT(FORMAT_BF16) | SINGLES,
  };
  Expr narrow = expr_narrowed(factor);
  if (factor->type == SHUNT_I32 && type_bits(narrow->type) <= 8)
    return FORMAT_BIT(factor->min < 0 ? FORMAT_S8 : FORMAT_U8);
  if (factor->type != SHUNT_F32)
    return factor->type == SHUNT_F64 ? FORMAT_BIT(FORMAT_F64) : 0;
  if (narrow->type == SHUNT_F32 && gemm_is_byte_as_float(narrow))
    return HALVES;
  switch (narrow->type) {
  case SHUNT_F8E4M3FN: // The fp8 instructions sum in a shorter format than f32.
    return HALVES | (relaxed ? FORMAT_BIT(FORMAT_E4M3) : 0);
  case SHUNT_F8E5M2:
    return HALVES | (relaxed ? FORMAT_BIT(FORMAT_E5M2) : 0);
  case SHUNT_F8E4M3FNUZ:
    return HALVES | (relaxed ? FORMAT_BIT(FORMAT_E4M3_FNUZ) : 0);
  case SHUNT_F8E5M2FNUZ:
    return HALVES | (relaxed ? FORMAT_BIT(FORMAT_E5M2_FNUZ) : 0);
  case SHUNT_F16:
    return FORMAT_BIT(FORMAT_F16) | SINGLES;
  case SHUNT_BF16:
    return FORMAT_BIT(FORMAT_BF16) | SINGLES;
  case SHUNT_F32:
    return relaxed ? SINGLES : FORMAT_BIT(FORMAT_F32);
  default:
    return HALVES;
  }
}

static DotOperand in_format(Expr factor, Format format, int side_axis) {
  static const shunt_type_t types[] = {[FORMAT_F16] = SHUNT_F16,
                                       [FORMAT_BF16] = SHUNT_BF16,
                                       [FORMAT_TF32] = SHUNT_F32,
                                       [FORMAT_E4M3] = SHUNT_F8E4M3FN,
                                       [FORMAT_E5M2] = SHUNT_F8E5M2,
                                       [FORMAT_S8] = SHUNT_I8,
                                       [FORMAT_U8] = SHUNT_I8,
                                       [FORMAT_E4M3_FNUZ] = SHUNT_F8E4M3FNUZ,
                                       [FORMAT_E5M2_FNUZ] = SHUNT_F8E5M2FNUZ,
                                       [FORMAT_F32] = SHUNT_F32,
                                       [FORMAT_F64] = SHUNT_F64};
  Expr element = factor, narrow = expr_narrowed(factor);
  if (format == FORMAT_S8 || format == FORMAT_U8)
    element = narrow->type == SHUNT_I8 ? narrow : expr_convert(SHUNT_I8, factor);
  else if (format != FORMAT_EXACT && gemm_is_byte_as_float(narrow))
    element = expr_cast(narrow->op, types[format], narrow->operands[0]);
  else if (format != FORMAT_EXACT)
    element = expr_convert(types[format], narrow);
  return (DotOperand){element, format, side_axis, .depth_axis = AXIS_K};
}

GemmOperands gemm_operands(const Problem *gemm, const Target *target, uint32_t formats) {
  // Fastest first. The operands may take different formats of one row.
  static const uint32_t kinds[] = {FORMAT_BIT(FORMAT_S8) | FORMAT_BIT(FORMAT_U8),
                                   FORMAT_BIT(FORMAT_E4M3) | FORMAT_BIT(FORMAT_E5M2),
                                   FORMAT_BIT(FORMAT_E4M3_FNUZ) | FORMAT_BIT(FORMAT_E5M2_FNUZ),
                                   FORMAT_BIT(FORMAT_F16),
                                   FORMAT_BIT(FORMAT_BF16),
                                   FORMAT_BIT(FORMAT_TF32),
                                   FORMAT_BIT(FORMAT_F32),
                                   FORMAT_BIT(FORMAT_F64)};
  if (target_has(target, FEATURE_MFMA_EARLY) && !gemm->gemm.relaxed) // These would lose denormals.
    formats &= ~(FORMAT_BIT(FORMAT_F16) | FORMAT_BIT(FORMAT_BF16));
  Expr factors[] = {gemm->gemm.lhs, gemm->gemm.rhs, gemm->gemm.twin};
  int sides[] = {AXIS_M, AXIS_N, gemm->gemm.twin_side};
  GemmOperands operands = {.count = gemm->gemm.twin ? 3 : 2};
  uint32_t holding[GEMM_MOST_OPERANDS], common = 0;
  for (int i = 0; i < operands.count; i++)
    holding[i] = formats & formats_that_hold(factors[i], gemm->gemm.relaxed);
  for (int kind = 0; kind < COUNT_OF(kinds) && !common; kind++) {
    common = kinds[kind];
    for (int i = 0; i < operands.count; i++)
      common = holding[i] & common ? common : 0;
  }
  for (int i = 0; i < operands.count; i++)
    operands.of[i] = in_format(
        factors[i], common ? (Format)floor_log2(holding[i] & common) : FORMAT_EXACT, sides[i]);
  return operands;
}

uint32_t gemm_tiled_formats(const Target *target) {
  uint32_t formats = 0;
  for (Format format = FORMAT_EXACT; format < FORMAT_COUNT; format++)
    formats |= tile_has_format(target, format) ? FORMAT_BIT(format) : 0;
  return formats;
}

bool gemm_lies_along_side(const DotOperand *operand) {
  ExprList nodes = expr_nodes(&operand->element, 1);
  for (int i = 0; i < nodes.count; i++)
    if (nodes.items[i]->op == EXPR_LOAD && expr_varies_along(nodes.items[i], operand->depth_axis) &&
        index_fastest_axis(nodes.items[i]->operands[0]) == operand->side_axis)
      return true;
  return false;
}

// Whole cache lines where that wastes little, else whole vectors.
static int64_t padded_row(int64_t length, shunt_type_t type) {
  int64_t line = 128 / shunt_type_bytes(type);
  return round_up(length, length >= 8 * line ? line : line / 8);
}

// Returns the map that writes the copy.
static Problem read_from_copy(Schedule *schedule, DotOperand *operand, bool depth_inner,
                              const int64_t *extents) {
  const Problem *gemm = schedule->problem;
  ExprPool *pool = gemm->pool;
  Expr element = operand->element;
  bool side_inner = !depth_inner && gemm_lies_along_side(operand);
  int axes[] = {AXIS_BATCH, side_inner ? operand->depth_axis : operand->side_axis,
                side_inner ? operand->side_axis : operand->depth_axis};

  int64_t shape[3];
  Expr written[TILE_MAX_RANK] = {0}, in_copy[3], in_gemm[3], inside = expr_bool(pool, true);
  for (int i = 0; i < 3; i++) {
    int64_t extent = gemm->extents[axes[i]];
    shape[i] = i == 0 && !expr_varies_along(element, AXIS_BATCH) ? 1 : extents[axes[i]];
    in_gemm[i] = expr_coordinate(pool, axes[i], shape[i]);
    shape[i] = i == 2 ? padded_row(shape[i], element->type) : shape[i];
    written[axes[i]] = in_copy[i] = expr_coordinate(pool, i, shape[i]);
    inside = expr_and(inside, index_below(in_copy[i], extent));
  }
  Expr value =
      expr_guard(expr_substitute(element, EXPR_COORDINATE, written, TILE_MAX_RANK), inside);
  Output output = {schedule_add_scratch(schedule, element->type, shape[0] * shape[1] * shape[2]),
                   index_linearize(pool, in_copy, shape, 3),
                   expr_select(inside, value, expr_zero(pool, element->type))};
  operand->element =
      expr_load(output.buffer, element->type, index_linearize(pool, in_gemm, shape, 3));
  return problem_map(pool, shape, 3, &output, 1);
}

Refusal gemm_copy_operand(Schedule *schedule, DotOperand *operand, bool depth_inner,
                          const int64_t *extents) {
  Problem copy = read_from_copy(schedule, operand, depth_inner, extents);
  return schedule_map(schedule, JOB_COPY, &copy);
}

Refusal gemm_copy_operands(Schedule *schedule, GemmOperands *operands, GemmCopies copies) {
  Problem maps[GEMM_MOST_OPERANDS];
  int count = 0;
  for (DotOperand *operand = operands->of; operand < operands->of + operands->count; operand++)
    if (copies.sides & AXIS_BIT(operand->side_axis))
      maps[count++] = read_from_copy(schedule, operand, copies.depth_inner, copies.extents);
  return count ? schedule_maps(schedule, JOB_COPY, maps, count) : NULL;
}

Expr gemm_raw_load(const DotOperand *operand) {
  ExprList nodes = expr_nodes(&operand->element, 1);
  Expr found = NULL;
  for (int i = 0; i < nodes.count; i++) {
    View view;
    if (!expr_view(nodes.items[i], &view) || !view.strides.along[operand->side_axis] ||
        !view.strides.along[operand->depth_axis])
      continue;
    if (found || type_bits(view.type) < 8)
      return NULL;
    found = nodes.items[i];
  }
  return found;
}

Problem gemm_with_operands(const Problem *gemm, const GemmOperands *operands) {
  Problem left = *gemm;
  left.gemm =
      (Gemm){operands->lhs.element, operands->rhs.element, operands->lhs.format == FORMAT_TF32,
             operands->twin.element, gemm->gemm.twin_side};
  return left;
}
