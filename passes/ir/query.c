#include "passes/ir/query.h"

#include <string.h>

#include "support/numbers.h"

MlirStringRef string_ref(const char *text) {
  return mlirStringRefCreate(text, strlen(text));
}

bool string_is(MlirStringRef string, const char *text) {
  return string.length == strlen(text) && memcmp(string.data, text, string.length) == 0;
}

const char *string_copy(Arena *arena, MlirStringRef string) {
  char *copy = NEW_ARRAY(arena, char, string.length + 1);
  return string.length ? memcpy(copy, string.data, string.length) : copy;
}

MlirStringRef op_name(MlirOperation op) {
  return op.ptr ? mlirIdentifierStr(mlirOperationGetName(op)) : string_ref("");
}

bool op_is(MlirOperation op, const char *name) {
  return string_is(op_name(op), name);
}

bool op_is_any(MlirOperation op, const char *const *names, int count) {
  for (int i = 0; i < count; i++)
    if (op_is(op, names[i]))
      return true;
  return false;
}

MlirOperation op_after(MlirOperation op) {
  return op.ptr ? mlirOperationGetNextInBlock(op) : op;
}

MlirBlock op_body(MlirOperation op) {
  if (!mlirOperationGetNumRegions(op))
    return (MlirBlock){NULL};
  return mlirRegionGetFirstBlock(mlirOperationGetRegion(op, 0));
}

MlirAttribute op_attribute(MlirOperation op, const char *name) {
  return mlirOperationGetAttributeByName(op, string_ref(name));
}

bool op_has(MlirOperation op, const char *name) {
  return op_attribute(op, name).ptr;
}

MlirAttribute op_callee(MlirOperation op) {
  if (op_is(op, "func.call"))
    return op_attribute(op, "callee");
  if (op_is(op, "stablehlo.composite"))
    return op_attribute(op, "decomposition");
  MlirAttribute none = {NULL};
  MlirAttribute list =
      op_is(op, "stablehlo.custom_call") ? op_attribute(op, "called_computations") : none;
  bool has_one = list.ptr && mlirAttributeIsAArray(list) && mlirArrayAttrGetNumElements(list) == 1;
  return has_one ? mlirArrayAttrGetElement(list, 0) : none;
}

const char *attribute_string(Arena *arena, MlirAttribute attribute) {
  if (attribute.ptr && mlirAttributeIsAString(attribute))
    return string_copy(arena, mlirStringAttrGetValue(attribute));
  if (attribute.ptr && mlirAttributeIsAFlatSymbolRef(attribute))
    return string_copy(arena, mlirFlatSymbolRefAttrGetValue(attribute));
  return NULL;
}

bool attribute_integer(MlirAttribute attribute, int64_t *out_value) {
  if (!attribute.ptr || !mlirAttributeIsAInteger(attribute))
    return false;
  MlirType type = mlirAttributeGetType(attribute);
  unsigned bits = mlirTypeIsAInteger(type) ? mlirIntegerTypeGetWidth(type) : 64;
  if (bits > 64)
    return false;
  if (bits <= 1 || (mlirTypeIsAInteger(type) && mlirIntegerTypeIsUnsigned(type)))
    *out_value = (int64_t)mlirIntegerAttrGetValueUInt(attribute);
  else
    *out_value = mlirIntegerAttrGetValueSInt(attribute);
  return true;
}

static intptr_t integers_count(MlirAttribute list) {
  if (mlirAttributeIsADenseI64Array(list) || mlirAttributeIsADenseI32Array(list))
    return mlirDenseArrayGetNumElements(list);
  if (mlirAttributeIsAArray(list))
    return mlirArrayAttrGetNumElements(list);
  Shape shape;
  if (mlirAttributeIsADenseIntElements(list) && type_shape(mlirAttributeGetType(list), &shape))
    return shape_elements(&shape);
  return -1;
}

static bool integers_item(MlirAttribute list, int index, int64_t *out_value) {
  if (mlirAttributeIsAArray(list))
    return attribute_integer(mlirArrayAttrGetElement(list, index), out_value);
  if (mlirAttributeIsADenseI64Array(list)) {
    *out_value = mlirDenseI64ArrayGetElement(list, index);
    return true;
  }
  if (mlirAttributeIsADenseI32Array(list)) {
    *out_value = mlirDenseI32ArrayGetElement(list, index);
    return true;
  }
  shunt_type_t element = SHUNT_I1;
  type_from_mlir(type_element(mlirAttributeGetType(list)), &element);
  if (element == SHUNT_I64)
    *out_value = mlirDenseElementsAttrGetInt64Value(list, index);
  else if (element == SHUNT_I32)
    *out_value = mlirDenseElementsAttrGetInt32Value(list, index);
  return element == SHUNT_I64 || element == SHUNT_I32;
}

int64_t op_integer(MlirOperation op, const char *name) {
  int64_t value = 0;
  attribute_integer(op_attribute(op, name), &value);
  return value;
}

bool attribute_integers(MlirAttribute attribute, Shape *out_values) {
  intptr_t count = attribute.ptr ? integers_count(attribute) : -1;
  if (count < 0 || count > MAX_RANK)
    return false;
  *out_values = (Shape){.rank = (int)count};
  for (int i = 0; i < count; i++)
    if (!integers_item(attribute, i, &out_values->sizes[i]))
      return false;
  return true;
}

MlirOperation value_producer(MlirValue value) {
  return mlirValueIsAOpResult(value) ? mlirOpResultGetOwner(value) : (MlirOperation){NULL};
}

bool value_is_used(MlirValue value) {
  return !mlirOpOperandIsNull(mlirValueGetFirstUse(value));
}

MlirOperation value_only_user(MlirValue value) {
  MlirOpOperand use = mlirValueGetFirstUse(value);
  return mlirOpOperandIsNull(use) || !mlirOpOperandIsNull(mlirOpOperandGetNextUse(use))
             ? (MlirOperation){NULL}
             : mlirOpOperandGetOwner(use);
}

bool op_is_used(MlirOperation op) {
  for (int i = 0; i < op_result_count(op); i++)
    if (value_is_used(op_result(op, i)))
      return true;
  return false;
}

bool value_is_within(MlirValue value, MlirOperation op) {
  MlirOperation owner = mlirValueIsABlockArgument(value)
                            ? mlirBlockGetParentOperation(mlirBlockArgumentGetOwner(value))
                            : mlirOperationGetParentOperation(value_producer(value));
  while (owner.ptr && !mlirOperationEqual(owner, op))
    owner = mlirOperationGetParentOperation(owner);
  return owner.ptr;
}

bool value_types_equal(MlirValue left, MlirValue right) {
  return mlirTypeEqual(mlirValueGetType(left), mlirValueGetType(right));
}

bool value_is_tensor(MlirValue value) {
  return mlirTypeIsATensor(mlirValueGetType(value));
}

static const struct {
  bool (*test)(MlirType type);
  MlirType (*get)(MlirContext context);
} float_types[TYPE_COUNT] = {
    [SHUNT_F8E4M3FN] = {mlirTypeIsAFloat8E4M3FN, mlirFloat8E4M3FNTypeGet},
    [SHUNT_F8E5M2] = {mlirTypeIsAFloat8E5M2, mlirFloat8E5M2TypeGet},
    [SHUNT_F8E4M3FNUZ] = {mlirTypeIsAFloat8E4M3FNUZ, mlirFloat8E4M3FNUZTypeGet},
    [SHUNT_F8E5M2FNUZ] = {mlirTypeIsAFloat8E5M2FNUZ, mlirFloat8E5M2FNUZTypeGet},
    [SHUNT_F8E4M3] = {mlirTypeIsAFloat8E4M3, mlirFloat8E4M3TypeGet},
    [SHUNT_F8E3M4] = {mlirTypeIsAFloat8E3M4, mlirFloat8E3M4TypeGet},
    [SHUNT_F8E4M3B11FNUZ] = {mlirTypeIsAFloat8E4M3B11FNUZ, mlirFloat8E4M3B11FNUZTypeGet},
    [SHUNT_F4E2M1FN] = {mlirTypeIsAFloat4E2M1FN, mlirFloat4E2M1FNTypeGet},
    [SHUNT_F16] = {mlirTypeIsAF16, mlirF16TypeGet},
    [SHUNT_BF16] = {mlirTypeIsABF16, mlirBF16TypeGet},
    [SHUNT_F32] = {mlirTypeIsAF32, mlirF32TypeGet},
    [SHUNT_F64] = {mlirTypeIsAF64, mlirF64TypeGet},
};

MlirType type_element(MlirType type) {
  return mlirTypeIsAShaped(type) ? mlirShapedTypeGetElementType(type) : type;
}

static bool type_matches(MlirType element, shunt_type_t type) {
  if (type_is_float(type))
    return float_types[type].test(element);
  if (!mlirTypeIsAInteger(element))
    return type == SHUNT_I64 && mlirTypeIsAIndex(element);
  return (int)mlirIntegerTypeGetWidth(element) == type_bits(type) &&
         mlirIntegerTypeIsUnsigned(element) == type_is_unsigned(type);
}

bool type_from_mlir(MlirType element, shunt_type_t *out_type) {
  for (int type = 0; type < TYPE_COUNT; type++) {
    if (type_matches(element, type)) {
      *out_type = type;
      return true;
    }
  }
  return false;
}

MlirType type_to_mlir(MlirContext context, shunt_type_t type) {
  if (type_is_float(type))
    return float_types[type].get(context);
  return type_is_unsigned(type) ? mlirIntegerTypeUnsignedGet(context, type_bits(type))
                                : mlirIntegerTypeGet(context, type_bits(type));
}

bool type_shape(MlirType type, Shape *out_shape) {
  if (!mlirTypeIsARankedTensor(type) || !mlirShapedTypeHasStaticShape(type) ||
      mlirShapedTypeGetRank(type) > MAX_RANK)
    return false;
  *out_shape = (Shape){.rank = (int)mlirShapedTypeGetRank(type)};
  for (int i = 0; i < out_shape->rank; i++)
    out_shape->sizes[i] = mlirShapedTypeGetDimSize(type, i);
  return true;
}

Shape value_shape(MlirValue value) {
  Shape shape = {0};
  type_shape(mlirValueGetType(value), &shape);
  return shape;
}

shunt_type_t value_element(MlirValue value) {
  shunt_type_t element = SHUNT_I1;
  type_from_mlir(type_element(mlirValueGetType(value)), &element);
  return element;
}

int64_t value_elements(MlirValue value) {
  Shape shape = value_shape(value);
  return shape_elements(&shape);
}

bool value_is_empty(MlirValue value) {
  return value_elements(value) == 0;
}

int64_t value_bytes(MlirValue value) {
  return value_elements(value) * shunt_type_bytes(value_element(value));
}

int64_t shape_elements(const Shape *shape) {
  uint64_t elements = 1; // The other sizes of an empty shape may overflow.
  for (int i = 0; i < shape->rank; i++)
    elements *= (uint64_t)shape->sizes[i];
  return (int64_t)elements;
}

Shape shape_without(const Shape *shape, int dimension) {
  Shape rest = {0};
  for (int i = 0; i < shape->rank; i++)
    if (i != dimension)
      rest.sizes[rest.rank++] = shape->sizes[i];
  return rest;
}

bool shape_equal(const Shape *left, const Shape *right) {
  return left->rank == right->rank &&
         memcmp(left->sizes, right->sizes, left->rank * sizeof *left->sizes) == 0;
}

// MLIR calls back from C++, where an arena must not run out, so the text has a fixed limit.
typedef struct Printed {
  char bytes[200];
  int64_t length;
} Printed;

static void print_piece(MlirStringRef piece, void *context) {
  Printed *printed = context;
  int64_t room = (int64_t)sizeof printed->bytes - printed->length;
  int64_t length = min64((int64_t)piece.length, room);
  memcpy(printed->bytes + printed->length, piece.data, length);
  printed->length += length;
}

static const char *printed_text(Arena *arena, const Printed *printed) {
  return arena_format(arena, "%.*s%s", (int)printed->length, printed->bytes,
                      printed->length == sizeof printed->bytes ? "..." : "");
}

const char *type_text(Arena *arena, MlirType type) {
  Printed printed = {0};
  mlirTypePrint(type, print_piece, &printed);
  return printed_text(arena, &printed);
}

const char *attribute_text(Arena *arena, MlirAttribute attribute) {
  Printed printed = {0};
  mlirAttributePrint(attribute, print_piece, &printed);
  return printed_text(arena, &printed);
}
