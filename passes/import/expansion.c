#include "passes/import/expansion.h"

#include "passes/ir/location.h"
#include "shunt/limits.h"
#include "support/map.h"
#include "support/numbers.h"

typedef struct Size {
  int64_t ops, operands;
  int depth;
} Size;

typedef struct Callee {
  MlirOperation function;
  enum { UNSEEN, OPEN, MEASURED } state;
  Size size;
} Callee;

typedef struct Survey {
  Arena *arena;
  Map callees; // By the identifier of their names.
} Survey;

#define REFUSE(op, format, ...)                                                             \
  failure_at(survey->arena, mlirOperationGetLocation(op), SHUNT_UNSUPPORTED, "%s: " format, \
             string_copy(survey->arena, op_name(op)), __VA_ARGS__)

static const void *key_of(MlirAttribute name) {
  MlirStringRef text = mlirAttributeIsAString(name) ? mlirStringAttrGetValue(name)
                                                    : mlirFlatSymbolRefAttrGetValue(name);
  return mlirIdentifierGet(mlirAttributeGetContext(name), text).ptr;
}

// NULL for an op that calls nothing, and for a wrong call, which import reports.
static Callee *callee_of(const Survey *survey, MlirOperation op) {
  MlirAttribute name = op_callee(op);
  if (!name.ptr || !(mlirAttributeIsAString(name) || mlirAttributeIsAFlatSymbolRef(name)))
    return NULL;
  return map_get(&survey->callees, key_of(name), 0);
}

// `depth` counts the calls and regions around `op`.
static shunt_status_t check_size(const Survey *survey, MlirOperation op, int depth, Size size) {
  if (depth + size.depth > SHUNT_MAX_DEPTH)
    return REFUSE(op, "calls and regions more than %d deep are not supported", SHUNT_MAX_DEPTH);
  if (size.ops > SHUNT_MAX_OPS)
    return REFUSE(op, "more than %d ops, with calls inlined, are not supported", SHUNT_MAX_OPS);
  if (size.operands > SHUNT_MAX_OPERANDS)
    return REFUSE(op, "more than %d operands and results, with calls inlined, are not supported",
                  SHUNT_MAX_OPERANDS);
  return NULL;
}

static shunt_status_t measure(Survey *survey, MlirOperation op, int depth, Size *out_size);

static shunt_status_t measure_callee(Survey *survey, MlirOperation call, Callee *callee,
                                     int depth) {
  if (callee->state == OPEN)
    return REFUSE(call, "@%s calls itself, and recursion is not supported",
                  attribute_string(survey->arena, op_attribute(callee->function, "sym_name")));
  if (callee->state == MEASURED)
    return NULL;
  callee->state = OPEN;
  TRY(measure(survey, callee->function, depth, &callee->size));
  callee->state = MEASURED;
  return NULL;
}

static void add(Size *whole, Size part, int levels) {
  whole->ops += part.ops;
  whole->operands += part.operands;
  whole->depth = (int)max64(whole->depth, part.depth + levels);
}

static shunt_status_t measure(Survey *survey, MlirOperation op, int depth, Size *out_size) {
  *out_size = (Size){!op_is(op, "func.func"), op_operand_count(op) + op_result_count(op), 0};
  TRY(check_size(survey, op, depth, *out_size));
  Callee *callee = callee_of(survey, op);
  if (callee) {
    TRY(measure_callee(survey, op, callee, depth));
    add(out_size, callee->size, 0);
  }
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); i++) {
    MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, i));
    if (mlirBlockIsNull(block))
      continue;
    FOR_EACH_OP (inner, block) {
      Size size;
      TRY(measure(survey, inner, depth + 1, &size));
      add(out_size, size, 1);
      TRY(check_size(survey, inner, depth, *out_size));
    }
  }
  return NULL;
}

shunt_status_t expansion_check(Arena *arena, MlirModule module, MlirOperation entry) {
  Survey survey = {arena, {.arena = arena}};
  FOR_EACH_OP (op, mlirModuleGetBody(module))
    if (op_is(op, "func.func"))
      map_put(&survey.callees, key_of(op_attribute(op, "sym_name")), 0,
              arena_copy(arena, &(Callee){.function = op}, sizeof(Callee)));
  Callee *first = map_get(&survey.callees, key_of(op_attribute(entry, "sym_name")), 0);
  return measure_callee(&survey, entry, first, 0);
}
