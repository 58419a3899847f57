#include "passes/import/sort.h"

#include <inttypes.h>

#include "passes/import/attributes.h"
#include "passes/import/formulas.h"
#include "passes/import/nest.h"
#include "passes/import/own_op.h"
#include "passes/import/rules.h"
#include "passes/import/walk.h"

IrBuilder sort_open(Site *site, const Tensor *operands, int dimension, Item **out_arguments) {
  int count = site->result_count;
  Item *arguments = NEW_ARRAY(site->at.arena, Item, 2 * (size_t)count);
  for (int i = 0; i < 2 * count; i++)
    arguments[i].type = operands[i / 2].element;
  IrBuilder body = own_region_open(site, 2 * count, arguments);
  MlirOperation sort = own_op_build(
      site, (OwnParts){"shunt.sort", count, count, operands, site->results, body.block});
  build_set_attribute(sort, "dimension", build_i64_attribute(&site->at, dimension));
  *out_arguments = arguments;
  return body;
}

static shunt_status_t read_sorted_dimension(const Site *site, int *out_dimension) {
  int rank = site->operands[0].shape.rank;
  int64_t dimension = -1;
  if (op_has(site->op, "dimension"))
    TRY(read_integer(site, "dimension", &dimension));
  if (dimension < -rank || dimension >= rank)
    return INVALID_AT(site, "a tensor of rank %d has no dimension %" PRId64, rank, dimension);
  *out_dimension = (int)(dimension < 0 ? dimension + rank : dimension);
  return NULL;
}

shunt_status_t sort_check(const Site *site, int *out_dimension) {
  int count = site->operand_count;
  if (!count || site->result_count != count)
    return INVALID_AT(site, "it needs an operand, and a result for each");
  const Shape *shape = &site->operands[0].shape;
  for (int i = 0; i < count; i++) {
    shunt_type_t element = site->operands[i].element;
    TRY(check_type(site, "an operand", &site->operands[i], element, shape));
    TRY(check_type(site, "the result", &site->results[i], element, shape));
  }
  return read_sorted_dimension(site, out_dimension);
}

// Every sort is stable, whatever `is_stable` says.
static shunt_status_t import_sort(Site *site) {
  int count = site->operand_count, dimension = 0;
  TRY(sort_check(site, &dimension));
  Item *arguments, less = {.type = SHUNT_I1};
  IrBuilder body = sort_open(site, site->operands, dimension, &arguments);
  TRY(inline_scalar_region(site, 0, &body, 2 * count, arguments, 1, &less));
  own_region_close(&body, 1, &less);
  return NULL;
}

static shunt_status_t build_positions(Site *site, Tensor *positions) {
  Nest nest;
  TRY(nest_open_over(site, 0, NULL, positions, &nest));
  Item position = item_position(&nest.body, positions->shape.rank - 1);
  position = item_convert(&nest.body, position, positions->element);
  nest_close(&nest, &position);
  return NULL;
}

static shunt_status_t check_top_k(const Site *site) {
  Shape shape = site->operands[0].shape;
  int64_t kept;
  TRY(read_integer(site, "k", &kept));
  if (!shape.rank)
    return INVALID_AT(site, "the operand needs a dimension");
  int64_t length = shape.sizes[shape.rank - 1];
  if (kept < 0 || kept > length)
    return INVALID_AT(site, "k is %" PRId64 ", but a row has %" PRId64 " items", kept, length);
  if (length - 1 > INT32_MAX)
    return INVALID_AT(site, "i32 cannot number a row of %" PRId64 " items", length);
  shape.sizes[shape.rank - 1] = kept;
  TRY(check_type(site, "the values", &site->results[0], site->operands[0].element, &shape));
  return check_type(site, "the indices", &site->results[1], SHUNT_I32, &shape);
}

// Floats follow their total order, as in the op's decomposition.
static shunt_status_t import_top_k(Site *site) {
  TRY(check_top_k(site));
  const Shape *shape = &site->operands[0].shape;
  Tensor operands[] = {site->operands[0], {.element = SHUNT_I32, .shape = *shape}};
  TRY(build_positions(site, &operands[1]));
  Item *sides;
  IrBuilder body = sort_open(site, operands, shape->rank - 1, &sides);
  for (int i = 0; i < 2 && type_is_float(operands[0].element); i++)
    sides[i] = formula_total_order_key(&body, sides[i]);
  Item greater = item_compare(&body, GREATER, sides[0], sides[1]);
  own_region_close(&body, 1, &greater);
  return NULL;
}

// Its operands are those to sort, and then an initial value for each.
static shunt_status_t check_approx_top_k(const Site *site, int *out_dimension) {
  int count = site->result_count;
  if (!count || site->operand_count != 2 * count)
    return INVALID_AT(site, "ApproxTopK needs an operand and an initial value for each result");
  Shape shape = site->operands[0].shape, kept = shape;
  MlirAttribute config = op_attribute(site->op, "mhlo.backend_config");
  if (!config.ptr)
    config = op_attribute(site->op, "backend_config");
  int64_t axis = -1;
  if (config.ptr && mlirAttributeIsADictionary(config))
    attribute_integer(mlirDictionaryAttrGetElementByName(config, string_ref("reduction_dim")),
                      &axis);
  if (axis < 0 || axis >= shape.rank)
    return INVALID_AT(site, "ApproxTopK needs a reduction_dim below %d", shape.rank);
  if (site->results[0].shape.rank == shape.rank)
    kept.sizes[axis] = min64(shape.sizes[axis], site->results[0].shape.sizes[axis]);
  for (int i = 0; i < count; i++) {
    shunt_type_t element = site->operands[i].element;
    TRY(check_type(site, "an operand", &site->operands[i], element, &shape));
    TRY(check_type(site, "the result", &site->results[i], element, &kept));
  }
  *out_dimension = (int)axis;
  return NULL;
}

// The exact answer meets any recall target, so it is the start of a sort.
shunt_status_t import_approx_top_k(Site *site) {
  int dimension = 0;
  MlirRegion comparator = {NULL};
  TRY(check_approx_top_k(site, &dimension));
  TRY(find_callee_body(site, "called_computations", &comparator));
  Item *arguments, less = {.type = SHUNT_I1};
  IrBuilder body = sort_open(site, site->operands, dimension, &arguments);
  TRY(inline_scalars(site, comparator, &body, 2 * site->result_count, arguments, 1, &less));
  own_region_close(&body, 1, &less);
  return NULL;
}

const Rule sort_rules[] = {
    {"chlo.top_k", import_top_k, 1, 2, ON_TENSORS, NULL},
    {"stablehlo.sort", import_sort, ANY_COUNT, ANY_COUNT, ON_TENSORS, NULL},
    {0},
};

// How far along a dimension the op reads its operand.
static int64_t reach(MlirOperation user, int64_t dimension) {
  Shape offsets, sizes, strides;
  if (!op_is(user, "tensor.extract_slice") ||
      !attribute_integers(op_attribute(user, "static_offsets"), &offsets) ||
      !attribute_integers(op_attribute(user, "static_sizes"), &sizes) ||
      !attribute_integers(op_attribute(user, "static_strides"), &strides) ||
      strides.sizes[dimension] < 0)
    return INT64_MAX;
  return offsets.sizes[dimension] + (sizes.sizes[dimension] - 1) * strides.sizes[dimension] + 1;
}

static void shorten(MlirOperation sort) {
  int64_t dimension = 0, kept = 1;
  attribute_integer(op_attribute(sort, "dimension"), &dimension);
  for (int i = 0; i < op_result_count(sort); i++)
    FOR_EACH_USE (use, op_result(sort, i))
      kept = max64(kept, reach(mlirOpOperandGetOwner(use), dimension));
  Shape shape = value_shape(op_result(sort, 0));
  shape.sizes[dimension] = min64(shape.sizes[dimension], kept);
  for (int i = 0; i < op_result_count(sort); i++) {
    MlirType element = type_element(mlirValueGetType(op_result(sort, i)));
    mlirValueSetType(op_result(sort, i), build_tensor_type(element, shape.rank, shape.sizes));
  }
}

static bool is_all_of_a_sort(MlirOperation op) {
  return op_is(op, "tensor.extract_slice") &&
         op_is(value_producer(op_operand(op, 0)), "shunt.sort") &&
         value_types_equal(op_operand(op, 0), op_result(op, 0));
}

void shorten_sliced_sorts(MlirBlock block) {
  FOR_EACH_OP (op, block) {
    if (op_is(op, "shunt.sort")) {
      shorten(op);
    } else if (is_all_of_a_sort(op)) {
      mlirValueReplaceAllUsesOfWith(op_result(op, 0), op_operand(op, 0));
      mlirOperationDestroy(op);
    }
  }
}
