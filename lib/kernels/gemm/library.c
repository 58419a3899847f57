// GEMM as a call of the vendor's library, with a kernel before or after it for what the call cannot
// say.
#include "expr/casts.h"
#include "kernels/families.h"
#include "kernels/gemm/activation.h"
#include "kernels/gemm/operands.h"
#include "kernels/parts.h"
#include "support/numbers.h"

enum { LIBRARY_WORKSPACE_BYTES = 32 << 20, PADDING = 16 };

// The call being put together. It computes the transpose where the result lies along M.
typedef struct Call {
  Schedule *schedule;
  LibraryGemm gemm;
  int rows, columns; // Axes.
  LIST(int) slots;
} Call;

static int add_slot(Call *call, int buffer) {
  PUSH(expr_arena(call->schedule->problem->pool), &call->slots, buffer);
  return call->slots.count - 1;
}

static LibraryMatrix matrix_of(Call *call, const View *view, int rows, int columns) {
  const int64_t *extents = call->schedule->problem->extents, *along = view->strides.along;
  LibraryMatrix matrix = {add_slot(call, view->buffer),
                          view->type,
                          view->strides.offset,
                          along[AXIS_BATCH],
                          along[rows],
                          along[columns]};
  // An axis of one element has no stride, and may be taken for the contiguous one.
  if (extents[columns] == 1 && (matrix.row_stride != 1 || columns != AXIS_K))
    matrix.column_stride = 1;
  else if (extents[rows] == 1 && matrix.column_stride != 1)
    matrix.row_stride = 1;
  return matrix;
}

static Refusal take_operand(Call *call, Expr element, int side_axis) {
  View view;
  if (!expr_view(element, &view))
    return "the library reads only plain strided operands, with no prologue";
  if (side_axis == call->rows)
    call->gemm.lhs = matrix_of(call, &view, call->rows, AXIS_K);
  else
    call->gemm.rhs = matrix_of(call, &view, AXIS_K, call->columns);
  return NULL;
}

// A dot may feed its epilogue unrounded, so a rounding to the result's type may wait for the end.
// One to another type, as in a simulated quantization, may not.
static bool is_product(Expr value, shunt_type_t result) {
  value = value->op == EXPR_EXTF ? value->operands[0] : value;
  if (value->op == EXPR_TRUNCF && value->type == result)
    value = value->operands[0];
  return value->op == EXPR_PARAMETER;
}

static bool take_summand(Call *call, Expr summand) {
  View view;
  if (!expr_view(expr_narrowed(summand), &view) || !type_is_float(view.type))
    return false;
  bool is_row = !view.strides.along[AXIS_BATCH] && !view.strides.along[call->rows];
  *(is_row ? &call->gemm.bias : &call->gemm.addend) =
      matrix_of(call, &view, call->rows, call->columns);
  return true;
}

// The library rounds once, at the end. So only the result's type and the sum's may occur on the
// way.
static bool take_epilogue(Call *call, Expr value) {
  shunt_type_t result = value->type;
  value = value->op == EXPR_TRUNCF ? value->operands[0] : value;
  value = activation_strip(value, &call->gemm.activation);
  if (value->op == EXPR_TRUNCF && value->type == result)
    value = value->operands[0];
  if (value->type != result && value->type != call->gemm.accumulator)
    return false;
  for (int side = 0; value->op == EXPR_ADDF && side < 2; side++)
    if (is_product(value->operands[side], result))
      return take_summand(call, value->operands[!side]);
  return is_product(value, result);
}

// Some of cuBLASLt's kernels pass NaN through ReLU and others make it 0. Sums of products of bytes
// are never NaN.
static bool relu_could_meet_nan(const Call *call) {
  const Gemm *source = &call->schedule->problem->gemm;
  bool has_summand = call->gemm.bias.slot != NO_SLOT || call->gemm.addend.slot != NO_SLOT;
  return call->gemm.activation == ACTIVATION_RELU &&
         (has_summand || !gemm_is_byte_as_float(expr_narrowed(source->lhs)) ||
          !gemm_is_byte_as_float(expr_narrowed(source->rhs)));
}

static Refusal take_result(Call *call, const Problem *gemm) {
  const Output *output = gemm->outputs;
  View view = {.buffer = output->buffer, .type = output->value->type};
  if (gemm->output_count > 1 || !index_strides(output->offset, &view.strides))
    return "the library writes only one plain strided result";
  bool along_m = view.strides.along[AXIS_M] == 1 && gemm->extents[AXIS_N] > 1;
  call->rows = along_m ? AXIS_N : AXIS_M;
  call->columns = along_m ? AXIS_M : AXIS_N;
  call->gemm.result = matrix_of(call, &view, call->rows, call->columns);
  if (!take_epilogue(call, output->value))
    return "the library has no epilogue that means the same";
  return relu_could_meet_nan(call) ? "the library's ReLU may turn a NaN into 0" : NULL;
}

// The product rounded to the operands' type, if the epilogue sees it only so. Else the product.
static Expr product_as_used(const Problem *gemm, Expr product, shunt_type_t operand_type) {
  if (type_bits(operand_type) != 16 || !type_is_float(operand_type))
    return product;
  Expr rounded = expr_convert(operand_type, product),
       other = expr_parameter(gemm->pool, GEMM_MOST_PRODUCTS, operand_type);
  for (int i = 0; i < gemm->output_count; i++) {
    Expr rest = expr_replace(gemm->outputs[i].value, rounded, other);
    if (expr_replace(rest, product, expr_zero(gemm->pool, product->type)) != rest)
      return product;
  }
  return rounded;
}

// Sends one of the GEMM's products to scratch, in aligned rows.
static Output scratch_for_product(Schedule *schedule, const Problem *gemm, Expr product,
                                  const int64_t *extents) {
  ExprPool *pool = gemm->pool;
  shunt_type_t type = product_as_used(gemm, product, gemm->gemm.lhs->type)->type;
  int64_t shape[] = {extents[AXIS_BATCH], extents[AXIS_M], extents[AXIS_N]};
  Expr coordinates[AXIS_K];
  for (int axis = 0; axis < AXIS_K; axis++)
    coordinates[axis] = expr_coordinate(pool, axis, gemm->extents[axis]);
  shape[AXIS_N] = round_up(shape[AXIS_N], BUFFER_ALIGNMENT / shunt_type_bytes(type));
  return (Output){schedule_add_scratch(schedule, type, shape[0] * shape[1] * shape[2]),
                  index_linearize(pool, coordinates, shape, AXIS_K),
                  expr_convert(type, expr_parameter(pool, 0, product->type))};
}

// rocBLAS has bf16 on every GPU, and neither tf32 nor fp8: fp8 operands are widened on the way.
static uint32_t library_formats(const Target *target) {
  uint32_t formats = FORMAT_BIT(FORMAT_F16) | FORMAT_BIT(FORMAT_S8);
  if (target->vendor == VENDOR_AMD)
    return formats | FORMAT_BIT(FORMAT_BF16);
  if (target_has(target, FEATURE_MMA_SYNC))
    formats |= FORMAT_BIT(FORMAT_BF16) | FORMAT_BIT(FORMAT_TF32);
  if (target_has(target, FEATURE_MMA_FP8))
    formats |= FORMAT_BIT(FORMAT_E4M3) | FORMAT_BIT(FORMAT_E5M2);
  return formats;
}

// An axis that only copies have is padded, to what every fast kernel takes.
static void pad_extents(const Problem *gemm, LibraryGemmConfig config, int64_t *out_extents) {
  bool only_in_copies[GEMM_RANK] = {[AXIS_M] = config.copy_lhs && config.copy_result,
                                    [AXIS_N] = config.copy_rhs && config.copy_result,
                                    [AXIS_K] = config.copy_lhs && config.copy_rhs};
  for (int axis = 0; axis < GEMM_RANK; axis++) {
    int64_t extent = gemm->extents[axis];
    out_extents[axis] = only_in_copies[axis] && extent > 1 ? round_up(extent, PADDING) : extent;
  }
}

// Split-K partials are what the workspace is for, so a small product needs little.
static int add_workspace(Schedule *schedule, const Problem *gemm) {
  enum { MOST_PARTIALS = 64 };
  int64_t partial_bytes = min64(problem_points(gemm, AXIS_K), INT32_MAX) * 4 * MOST_PARTIALS;
  return schedule_add_scratch(schedule, SHUNT_I8,
                              min64(LIBRARY_WORKSPACE_BYTES, round_up(partial_bytes, 1 << 20)));
}

// `gemm` is one product, of the operands' elements.
static Refusal add_call(Schedule *schedule, const Problem *gemm, Format format,
                        const int64_t *extents, int workspace) {
  Arena *arena = expr_arena(gemm->pool);
  Call call = {schedule,
               .gemm = {.batch = gemm->extents[AXIS_BATCH],
                        .k = extents[AXIS_K],
                        .addend.slot = NO_SLOT,
                        .bias.slot = NO_SLOT,
                        .accumulator = schedule->problem->gemm.lhs->type,
                        .tf32 = format == FORMAT_TF32,
                        .fast_accumulation = format == FORMAT_E4M3 || format == FORMAT_E5M2,
                        .workspace_bytes = schedule->buffers.items[workspace].elements}};
  Refusal refusal = take_result(&call, gemm);
  if (refusal || (refusal = take_operand(&call, gemm->gemm.lhs, AXIS_M)) ||
      (refusal = take_operand(&call, gemm->gemm.rhs, AXIS_N)))
    return refusal;
  call.gemm.m = extents[call.rows];
  call.gemm.n = extents[call.columns];
  call.gemm.workspace_slot = add_slot(&call, workspace);
  PUSH(arena, &schedule->steps,
       (Step){.kind = STEP_LIBRARY_GEMM,
              .name = library_gemm_name(schedule->target),
              .slot_count = call.slots.count,
              .slots = call.slots.items,
              .problem = arena_copy(arena, gemm, sizeof *gemm),
              .library_gemm = call.gemm});
  return library_gemm_refusal(schedule->target, &call.gemm);
}

// A call for each product, and then a kernel for the epilogue.
static Refusal call_into_scratch(Schedule *schedule, const Problem *gemm, Format format,
                                 const int64_t *extents) {
  shunt_type_t sum_type = schedule->problem->gemm.lhs->type;
  int count = gemm_product_count(&gemm->gemm);
  Output *stored = NEW_ARRAY(expr_arena(gemm->pool), Output, count);
  Expr sums[GEMM_MOST_PRODUCTS];
  for (int i = 0; i < count; i++) {
    stored[i] =
        scratch_for_product(schedule, gemm, expr_parameter(gemm->pool, i, sum_type), extents);
    sums[i] = expr_convert(sum_type, part_read(stored[i]));
  }
  int workspace = add_workspace(schedule, gemm);
  for (int i = 0; i < count; i++) {
    Problem product = *gemm;
    product.gemm = gemm_product(&gemm->gemm, i);
    product.outputs = &stored[i];
    product.output_count = 1;
    Refusal refusal = add_call(schedule, &product, format, extents, workspace);
    if (refusal)
      return refusal;
  }
  Problem epilogue = problem_epilogue(gemm, sums);
  return schedule_map(schedule, JOB_EPILOGUE, &epilogue);
}

Refusal library_gemm(Schedule *schedule, const Config *whole_config) {
  LibraryGemmConfig config = whole_config->library_gemm;
  const Problem *problem = schedule->problem;
  if ((config.copy_lhs | config.copy_rhs | config.copy_result) & ~1)
    return "copy_lhs, copy_rhs and copy_result must be 0 or 1";
  if (problem->gemm.twin && !config.copy_result)
    return "the library has no epilogue for two products";
  GemmOperands operands =
      gemm_operands(problem, schedule->target, library_formats(schedule->target));
  int64_t extents[GEMM_RANK];
  pad_extents(problem, config, extents);
  GemmCopies copies = {gemm_sides(config.copy_lhs, config.copy_rhs),
                       shunt_type_bytes(operands.lhs.element->type) == 1, extents};
  Refusal refusal = gemm_copy_operands(schedule, &operands, copies);
  if (refusal)
    return refusal;
  Problem gemm = gemm_with_operands(problem, &operands);
  return config.copy_result ? call_into_scratch(schedule, &gemm, operands.lhs.format, extents)
                            : add_call(schedule, &gemm, operands.lhs.format, extents,
                                       add_workspace(schedule, &gemm));
}
