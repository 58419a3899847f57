// Reading MLIR: names, attributes, shapes, types and walks, each wrapped once.
#pragma once

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/IR.h>

#include "shunt/limits.h"
#include "support/arena.h"
#include "support/types.h"

// The most dimensions of a tensor, and the most loops of a linalg.generic.
enum { MAX_RANK = SHUNT_MAX_RANK };

typedef struct Shape {
  int rank;
  int64_t sizes[MAX_RANK];
} Shape;

typedef LIST(MlirOperation) OpList;
typedef LIST(MlirValue) ValueList;

// The body may erase or move `op`, but not the op after it.
#define FOR_EACH_OP(op, block)                                                                 \
  for (MlirOperation op = mlirBlockGetFirstOperation(block), op##_next = op_after(op); op.ptr; \
       op = op##_next, op##_next = op_after(op))

// The body must not change the value's uses.
#define FOR_EACH_USE(use, value)                                                   \
  for (MlirOpOperand use = mlirValueGetFirstUse(value); !mlirOpOperandIsNull(use); \
       use = mlirOpOperandGetNextUse(use))

// Strings.
MlirStringRef string_ref(const char *text);
bool string_is(MlirStringRef string, const char *text);
const char *string_copy(Arena *arena, MlirStringRef string);

// Ops. A null op has no name and nothing after it.
MlirStringRef op_name(MlirOperation op);
bool op_is(MlirOperation op, const char *name);
bool op_is_any(MlirOperation op, const char *const *names, int count);
MlirOperation op_after(MlirOperation op);
MlirBlock op_body(MlirOperation op); // The first block of the first region, or null.

static inline int op_operand_count(MlirOperation op) {
  return (int)mlirOperationGetNumOperands(op);
}
static inline int op_result_count(MlirOperation op) {
  return (int)mlirOperationGetNumResults(op);
}
static inline MlirValue op_operand(MlirOperation op, int index) {
  return mlirOperationGetOperand(op, index);
}
static inline MlirValue op_result(MlirOperation op, int index) {
  return mlirOperationGetResult(op, index);
}
static inline int block_argument_count(MlirBlock block) {
  return (int)mlirBlockGetNumArguments(block);
}
static inline MlirValue block_yielded(MlirBlock block, int index) {
  return op_operand(mlirBlockGetTerminator(block), index);
}

// Attributes, inherent or not. Null, NULL or false where one is absent or of another kind.
MlirAttribute op_attribute(MlirOperation op, const char *name);
bool op_has(MlirOperation op, const char *name);
// What names the one function that a call, a composite or a custom call runs. Null if nothing does.
MlirAttribute op_callee(MlirOperation op);
const char *attribute_string(Arena *arena, MlirAttribute attribute); // Also a flat symbol's name.
bool attribute_integer(MlirAttribute attribute, int64_t *out_value); // An i1 reads as 0 or 1.
int64_t op_integer(MlirOperation op, const char *name);              // 0 where it has none.

// From `array<i64: ...>`, `array<i32: ...>`, `[1, 2]` or `dense<[1, 2]>`, up to MAX_RANK of them.
bool attribute_integers(MlirAttribute attribute, Shape *out_values);

// Values.
MlirOperation value_producer(MlirValue value); // Null for a block's argument.
bool value_is_used(MlirValue value);
MlirOperation value_only_user(MlirValue value);          // Null unless it has exactly one use.
bool op_is_used(MlirOperation op);                       // Any of its results.
bool value_is_within(MlirValue value, MlirOperation op); // Defined in its regions, at any depth.
bool value_types_equal(MlirValue left, MlirValue right);
bool value_is_tensor(MlirValue value);

// Types. The element of a scalar type is that type, and `index` reads as i64.
MlirType type_element(MlirType type);
bool type_from_mlir(MlirType element, shunt_type_t *out_type);
MlirType type_to_mlir(MlirContext context, shunt_type_t type);

// False unless it is a tensor of static shape, with at most MAX_RANK dimensions.
bool type_shape(MlirType type, Shape *out_shape);

// For values whose types are known to be good. A scalar has rank 0.
Shape value_shape(MlirValue value);
shunt_type_t value_element(MlirValue value);
int64_t value_elements(MlirValue value);
int64_t value_bytes(MlirValue value);
bool value_is_empty(MlirValue value);

int64_t shape_elements(const Shape *shape);
Shape shape_without(const Shape *shape, int dimension);
bool shape_equal(const Shape *left, const Shape *right);

// As MLIR prints them, for messages.
const char *type_text(Arena *arena, MlirType type);
const char *attribute_text(Arena *arena, MlirAttribute attribute);
