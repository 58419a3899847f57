// The shapes of the results of StableHLO's static ops.
#include <inttypes.h>

#include "passes/import/attributes.h"
#include "passes/import/contraction.h"
#include "passes/import/placement.h"
#include "passes/import/sliding.h"
#include "passes/import/specialize/shape_rules.h"

static shunt_status_t give_all(Site *site, const Shape *shape) {
  for (int i = 0; i < site->result_count; i++)
    site->results[i].shape = *shape;
  return NULL;
}

static Shape without(const Shape *shape, uint32_t dimensions) {
  Shape rest = {0};
  for (int i = 0; i < shape->rank; i++)
    if (!(dimensions >> i & 1))
      shape_append(&rest, shape->sizes[i]);
  return rest;
}

static void append_all(Shape *shape, Shape more) {
  for (int i = 0; i < more.rank; i++)
    shape_append(shape, more.sizes[i]);
}

// Operands of rank 0 stand for any shape, as in select and clamp.
static shunt_status_t infer_elementwise(Site *site) {
  const Shape *shape = &scalar_shape;
  for (int i = 0; i < site->operand_count; i++) {
    const Shape *operand = &site->operands[i].shape;
    if (shape->rank && operand->rank && !shape_equal(shape, operand))
      return INVALID_AT(site, "its operands have the shapes %s and %s, which must be the same",
                        shape_text(site, shape), shape_text(site, operand));
    shape = operand->rank ? operand : shape;
  }
  return give_all(site, shape);
}

shunt_status_t shapes_of_operands(Site *site) {
  for (int i = 0; i < site->result_count && i < site->operand_count; i++)
    site->results[i].shape = site->operands[i].shape;
  return NULL;
}

static MlirOperation last_op(MlirBlock block) {
  MlirOperation last = {NULL};
  if (!mlirBlockIsNull(block))
    FOR_EACH_OP (op, block)
      last = op;
  return last;
}

shunt_status_t shapes_of_branch(Site *site) {
  MlirOperation end = last_op(op_body(site->op));
  if (mlirOperationIsNull(end) || op_operand_count(end) != site->result_count)
    return INVALID_AT(site, "its region must end by returning %d results", site->result_count);
  for (int i = 0; i < site->result_count; i++)
    site->results[i].shape = value_shape(op_operand(end, i));
  return NULL;
}

// Gives the arguments of each region the shapes of the site's operands.
static shunt_status_t enter_regions(Site *site) {
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(site->op); i++) {
    MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(site->op, i));
    if (mlirBlockIsNull(block) || block_argument_count(block) != site->operand_count)
      return INVALID_AT(site, "its region must take %d arguments", site->operand_count);
    for (int j = 0; j < site->operand_count; j++)
      TRY(value_refine(site, "its region's argument", j, mlirBlockGetArgument(block, j),
                       &site->operands[j].shape));
  }
  return NULL;
}

// Between widths, the innermost dimension comes or goes.
static shunt_status_t infer_bitcast(Site *site) {
  Shape *result = &site->results[0].shape;
  for (int i = 0; i < result->rank && i < site->operands[0].shape.rank; i++)
    result->sizes[i] = site->operands[0].shape.sizes[i];
  return NULL;
}

static shunt_status_t infer_broadcast(Site *site) {
  TRY(read_list(site, "broadcast_sizes", -1, &site->results[0].shape));
  append_all(&site->results[0].shape, site->operands[0].shape);
  return NULL;
}

shunt_status_t shape_of_concatenation(Site *site) {
  Shape shape = site->operands[0].shape;
  int dimension;
  TRY(read_dimension(site, site->data, shape.rank, &dimension));
  for (int i = 1; i < site->operand_count && shape.sizes[dimension] <= MAX_ITEMS; i++)
    shape.sizes[dimension] += site->operands[i].shape.sizes[dimension];
  return give_all(site, &shape);
}

static shunt_status_t contract(Site *site, const Shape *batch, const Shape *contracted) {
  Shape shape = {0};
  for (int side = 0; side < 2; side++) {
    const Shape *operand = &site->operands[side].shape;
    uint32_t taken = 0;
    TRY(check_dimensions(site, "its batch", &batch[side], operand->rank, &taken));
    TRY(check_dimensions(site, "its contraction", &contracted[side], operand->rank, &taken));
    for (int i = 0; side == 0 && i < batch->rank; i++)
      shape_append(&shape, operand->sizes[batch->sizes[i]]);
    append_all(&shape, without(operand, taken));
  }
  return give_all(site, &shape);
}

static shunt_status_t infer_dot(Site *site) {
  Shape batch[2] = {0}, contracted[2] = {{1, {site->operands[0].shape.rank - 1}}, {1, {0}}};
  return contract(site, batch, contracted);
}

static shunt_status_t infer_dot_general(Site *site) {
  Shape batch[2] = {0}, contracted[2] = {0};
  const Field fields[] = {
      {"lhs_batching_dimensions", .list = &batch[0]},
      {"rhs_batching_dimensions", .list = &batch[1]},
      {"lhs_contracting_dimensions", .list = &contracted[0]},
      {"rhs_contracting_dimensions", .list = &contracted[1]},
      {0},
  };
  TRY(read_fields(site, "dot_dimension_numbers", fields));
  return contract(site, batch, contracted);
}

static shunt_status_t infer_dynamic_slice(Site *site) {
  return read_list(site, "slice_sizes", -1, &site->results[0].shape);
}

static shunt_status_t infer_gather(Site *site) {
  Shape offset_dims = {0}, collapsed = {0}, batched = {0}, unused, sizes;
  int64_t vector_dim = 0;
  const Field fields[] = {
      {"offset_dims", .list = &offset_dims},
      {"collapsed_slice_dims", .list = &collapsed},
      {"operand_batching_dims", .list = &batched},
      {"start_indices_batching_dims", .list = &unused},
      {"start_index_map", .list = &unused},
      {"index_vector_dim", .integer = &vector_dim},
      {0},
  };
  uint32_t dropped = 0;
  TRY(read_fields(site, "dimension_numbers", fields));
  TRY(read_list(site, "slice_sizes", -1, &sizes));
  TRY(check_dimensions(site, "collapsed_slice_dims", &collapsed, sizes.rank, &dropped));
  TRY(check_dimensions(site, "operand_batching_dims", &batched, sizes.rank, &dropped));
  bool has_vector = vector_dim >= 0 && vector_dim < MAX_RANK;
  Shape offsets = without(&sizes, dropped);
  Shape batch = without(&site->operands[1].shape, has_vector ? UINT32_C(1) << vector_dim : 0);
  Shape *result = &site->results[0].shape;
  for (int i = 0, taken = 0; i < result->rank; i++)
    result->sizes[i] =
        shape_contains(&offset_dims, i) ? offsets.sizes[taken++] : batch.sizes[i - taken];
  return NULL;
}

// It is an i32, and a larger size must not wrap.
static shunt_status_t check_dimension_size(Site *site) {
  int dimension;
  TRY(read_dimension(site, "dimension", site->operands[0].shape.rank, &dimension));
  int64_t size = site->operands[0].shape.sizes[dimension];
  return size > INT32_MAX ? INVALID_AT(site, "the size %" PRId64 " does not fit its i32", size)
                          : NULL;
}

static shunt_status_t infer_pad(Site *site) {
  const Shape *shape = &site->operands[0].shape;
  Padding padding;
  TRY(read_list(site, "edge_padding_low", shape->rank, &padding.low));
  TRY(read_list(site, "edge_padding_high", shape->rank, &padding.high));
  TRY(read_list(site, "interior_padding", shape->rank, &padding.interior));
  for (int i = 0; i < shape->rank; i++)
    if (padding.interior.sizes[i] < 0)
      return INVALID_AT(site, "interior_padding must not be negative");
  site->results[0].shape = padded_shape(shape, &padding);
  return NULL;
}

static shunt_status_t infer_reduce(Site *site) {
  Shape dimensions;
  uint32_t reduced = 0;
  TRY(read_list(site, "dimensions", -1, &dimensions));
  TRY(check_dimensions(site, "dimensions", &dimensions, site->operands[0].shape.rank, &reduced));
  Shape shape = without(&site->operands[0].shape, reduced);
  return give_all(site, &shape);
}

static shunt_status_t infer_reduce_window(Site *site) {
  Sliding sliding;
  TRY(sliding_read(site, &sliding));
  Shape shape = sliding_result_shape(&sliding, &site->operands[0].shape);
  return give_all(site, &shape);
}

// A chlo.scan's region takes and gives one step of each input and output, and then the carries.
static shunt_status_t read_scan(const Site *site, int *out_inputs, int *out_dimension) {
  Shape counts;
  TRY(read_list(site, "operandSegmentSizes", 2, &counts));
  *out_inputs = (int)max64(1, min64(counts.sizes[0], site->operand_count));
  return read_dimension(site, "dimension", site->operands[0].shape.rank, out_dimension);
}

static shunt_status_t enter_scan(Site *site) {
  int inputs, dimension;
  TRY(read_scan(site, &inputs, &dimension));
  Site step = *site;
  step.operands = arena_copy(site->at.arena, site->operands, site->operand_count * sizeof(Tensor));
  for (int i = 0; i < inputs; i++)
    step.operands[i].shape = without(&site->operands[i].shape, UINT32_C(1) << dimension);
  return enter_regions(&step);
}

static shunt_status_t infer_scan(Site *site) {
  int inputs, dimension;
  TRY(read_scan(site, &inputs, &dimension));
  TRY(shapes_of_branch(site));
  for (int i = 0; i < site->result_count - (site->operand_count - inputs); i++) {
    Shape step = site->results[i].shape, *whole = &site->results[i].shape;
    whole->rank = (int)min64(dimension, step.rank);
    shape_append(whole, site->operands[0].shape.sizes[dimension]);
    append_all(whole, without(&step, (UINT32_C(1) << dimension) - 1));
  }
  return NULL;
}

static shunt_status_t infer_slice(Site *site) {
  const Shape *whole = &site->operands[0].shape;
  Shape starts, limits, strides;
  TRY(read_list(site, "start_indices", whole->rank, &starts));
  TRY(read_list(site, "limit_indices", whole->rank, &limits));
  TRY(read_list(site, "strides", whole->rank, &strides));
  Shape shape = {0};
  for (int i = 0; i < whole->rank; i++) {
    int64_t start = starts.sizes[i], limit = limits.sizes[i];
    if (start < 0 || start > limit || limit > whole->sizes[i] || strides.sizes[i] < 1)
      return INVALID_AT(site, "from %s to %s by %s is no slice of the shape %s",
                        shape_text(site, &starts), shape_text(site, &limits),
                        shape_text(site, &strides), shape_text(site, whole));
    shape_append(&shape, ceil_div(limit - start, strides.sizes[i]));
  }
  return give_all(site, &shape);
}

static shunt_status_t infer_top_k(Site *site) {
  Shape shape = site->operands[0].shape;
  TRY(read_integer(site, "k", &shape.sizes[max64(shape.rank - 1, 0)]));
  return give_all(site, &shape);
}

static shunt_status_t infer_transpose(Site *site) {
  const Shape *operand = &site->operands[0].shape;
  Shape shape;
  TRY(read_list(site, "permutation", operand->rank, &shape));
  TRY(check_dimensions(site, "permutation", &shape, operand->rank, &(uint32_t){0}));
  for (int i = 0; i < shape.rank; i++)
    shape.sizes[i] = operand->sizes[shape.sizes[i]];
  return give_all(site, &shape);
}

const ShapeRule elementwise_shape_rule = {"", .infer = infer_elementwise};

const ShapeRule stablehlo_shape_rules[] = {
    {"stablehlo.batch_norm_grad", 3, .infer = shapes_of_operands},
    {"stablehlo.batch_norm_inference", 1, .infer = shapes_of_operands},
    {"stablehlo.batch_norm_training", 3, .infer = shapes_of_operands},
    {"stablehlo.bitcast_convert", 1, .infer = infer_bitcast},
    {"stablehlo.broadcast", 1, .infer = infer_broadcast},
    {"stablehlo.case", 1, .infer = shapes_of_branch},
    {"stablehlo.concatenate", 1, shape_of_concatenation, .data = "dimension"},
    {"stablehlo.dot", 2, .infer = infer_dot},
    {"stablehlo.dot_general", 2, .infer = infer_dot_general},
    {"stablehlo.dynamic_slice", 1, .infer = infer_dynamic_slice},
    {"stablehlo.dynamic_update_slice", 1, .infer = shapes_of_operands},
    {"stablehlo.gather", 2, .infer = infer_gather},
    {"stablehlo.get_dimension_size", 1, .infer = check_dimension_size},
    {"stablehlo.if", 1, .infer = shapes_of_branch},
    {"stablehlo.optimization_barrier", .infer = shapes_of_operands},
    {"stablehlo.pad", 1, .infer = infer_pad},
    {"stablehlo.reduce", 1, .infer = infer_reduce},
    {"stablehlo.reduce_window", 1, .infer = infer_reduce_window},
    {"stablehlo.reverse", 1, .infer = shapes_of_operands},
    {"stablehlo.scatter", 1, .infer = shapes_of_operands},
    {"stablehlo.select_and_scatter", 1, .infer = shapes_of_operands},
    {"stablehlo.slice", 1, .infer = infer_slice},
    {"stablehlo.sort", 1, .infer = shapes_of_operands},
    {"stablehlo.transpose", 1, .infer = infer_transpose},
    {"stablehlo.while", .infer = shapes_of_operands, .enter = enter_regions},
    {"chlo.constant_like", 1, .infer = shapes_of_operands},
    {"chlo.ragged_dot", 3, .infer = infer_ragged_dot},
    {"chlo.scan", 1, infer_scan, .enter = enter_scan},
    {"chlo.top_k", 1, .infer = infer_top_k},
    {"sdy.reshard", 1, .infer = shapes_of_operands},
    {"sdy.sharding_constraint", 1, .infer = shapes_of_operands},
    {"LayoutConstraint", .infer = shapes_of_operands},
    {"annotate_device_placement", .infer = shapes_of_operands},
    {"Sharding", .infer = shapes_of_operands},
    {"xla.sdy.FuncResultSharding", .infer = shapes_of_operands},
    {0},
};
