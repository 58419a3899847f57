#include "passes/import/walk.h"

#include <mlir-c/Dialect/Linalg.h>

#include "passes/import/rules.h"
#include "passes/ir/pins.h"
#include "passes/problem/own_ops.h"
#include "passes/problem/vocabulary.h"

static const char placeholder_name[] = "unsupported.op";

// Keys of `findings_by_op`, beside 0.
enum { FINDING_OF_PLACEHOLDER = 1, SOURCE_OF_PLACEHOLDER, SEARCHED };

void importer_start(Importer *importer, Arena *arena, MlirModule module) {
  static const Rule *const families[] = {
      arith_rules,       batch_norm_rules, broadcasting_rules, call_rules,   constant_rules,
      contraction_rules, control_rules,    elementwise_rules,  gather_rules, layout_rules,
      linalg_rules,      placement_rules,  pooling_rules,      random_rules, reduction_rules,
      scan_rules,        scatter_rules,    sort_rules,         tensor_rules, tm_tensor_rules,
  };
  Map empty = {.arena = arena};
  *importer = (Importer){arena, empty, empty, empty, .findings_by_op = empty};
  MlirContext context = mlirModuleGetContext(module);
  for (int i = 0; i < COUNT_OF(families); i++)
    for (const Rule *rule = families[i]; rule->name; rule++)
      map_put(&importer->rules, mlirIdentifierGet(context, string_ref(rule->name)).ptr, 0, rule);
  FOR_EACH_OP (op, mlirModuleGetBody(module))
    if (op_is(op, "func.func"))
      map_put(&importer->functions, op_attribute(op, "sym_name").ptr, 0, op.ptr);
}

shunt_status_t find_callee_body(const Site *site, const char *attribute, MlirRegion *out_body) {
  const char *name = attribute_string(site->at.arena, op_callee(site->op));
  if (!name)
    return INVALID_AT(site, "attribute %s must name a function", attribute);
  MlirAttribute symbol = build_string_attribute(&site->at, name);
  MlirOperation callee = {map_get(&site->importer->functions, symbol.ptr, 0)};
  if (mlirOperationIsNull(callee))
    return INVALID_AT(site, "the module has no function @%s", name);
  if (mlirBlockIsNull(op_body(callee)))
    return UNSUPPORTED_AT(site, "@%s has no body, and external functions are not supported", name);
  *out_body = mlirOperationGetRegion(callee, 0);
  return NULL;
}

Finding *importer_note(Importer *importer, MlirOperation op, shunt_status_t unsupported) {
  Finding *finding = map_get(&importer->findings_by_op, op.ptr, 0);
  if (!finding) {
    finding = NEW(importer->arena, Finding);
    finding->message = arena_string(importer->arena, shunt_status_message(unsupported));
    map_put(&importer->findings_by_op, op.ptr, 0, finding);
    PUSH(importer->arena, &importer->findings, finding);
  }
  shunt_status_destroy(unsupported);
  return finding;
}

static void bind(Importer *importer, MlirValue source, MlirValue ours) {
  map_put(&importer->values, source.ptr, 0, ours.ptr);
}

// MLIR does not check the order of ops inside an op that it does not know.
static shunt_status_t look_up_operands(const Site *site, MlirOperation op, MlirValue **out_values) {
  *out_values = NEW_ARRAY(site->at.arena, MlirValue, op_operand_count(op));
  for (int i = 0; i < op_operand_count(op); i++) {
    (*out_values)[i].ptr = map_get(&site->importer->values, op_operand(op, i).ptr, 0);
    if (mlirValueIsNull((*out_values)[i]))
      return INVALID_AT(site, "a value is used before it is defined");
  }
  return NULL;
}

static const Rule *find_rule(const Site *site) {
  const Rule *rule = map_get(&site->importer->rules, mlirOperationGetName(site->op).ptr, 0);
  if (!rule && !mlirAttributeIsNull(mlirLinalgGetIndexingMapsAttribute(site->op)))
    return &structured_rule;
  return rule;
}

// The first fault in the types of the op's operands or results, or NULL.
static const char *describe_all(const Site *site, int count, MlirValue (*get)(MlirOperation, int),
                                Tensor **out_tensors) {
  *out_tensors = NEW_ARRAY(site->at.arena, Tensor, count);
  const char *fault = NULL;
  for (int i = 0; i < count && !fault; i++)
    fault = tensor_describe(site->at.arena, mlirValueGetType(get(site->op, i)), *out_tensors + i);
  return fault;
}

static shunt_status_t check_count(const Site *site, const char *what, int count, int expected) {
  if (expected == ANY_COUNT || count == expected)
    return NULL;
  return INVALID_AT(site, "the number of %s is %d, but must be %d", what, count, expected);
}

static shunt_status_t check_place(const Site *site, const Rule *rule) {
  if (!(rule->level & (site->in_body ? IN_BODIES : ON_TENSORS)))
    return UNSUPPORTED_AT(site, "this op is not supported %s the region of another",
                          site->in_body ? "inside" : "outside");
  for (int i = 0; site->in_body && i < site->result_count; i++)
    if (site->results[i].shape.rank)
      return UNSUPPORTED_AT(site, "only scalars are supported inside the region of another op");
  return NULL;
}

// The op that does the work of the site's, or a null one if that only hands a value on.
static MlirOperation find_heir(const Site *site) {
  if (!mlirOperationIsNull(site->reduction) || !site->result_count)
    return site->reduction;
  MlirValue result = value_before_reshapes(site->results[0].value);
  for (int i = 0; i < site->operand_count; i++)
    if (mlirValueEqual(value_before_reshapes(site->operands[i].value), result))
      return (MlirOperation){NULL};
  return value_producer(result);
}

// Why no dispatch will be built around the heir, or NULL.
static const char *why_no_dispatch(const Site *site, MlirOperation heir) {
  if (site->in_body)
    return "it is part of the op around it; pin that";
  if (heir.ptr && (op_is(heir, "linalg.generic") || own_op_find(heir)))
    return NULL;
  if (heir.ptr && mlirOperationGetNumRegions(heir))
    return "a loop or a branch is no dispatch; pin the ops inside it, or use a rule file";
  if (op_is(site->op, "func.call"))
    return "its result is not one op's work; pin the ops of its function";
  return "it gets no kernel of its own; pin the op that uses its result";
}

static shunt_status_t pass_on_attributes(const Site *site) {
  if (!mlirOperationGetNumDiscardableAttributes(site->op))
    return NULL;
  MlirOperation heir = find_heir(site);
  bool is_empty = site->result_count && !shape_elements(&site->results[0].shape);
  const char *why = op_is_pinned(site->op) && !is_empty ? why_no_dispatch(site, heir) : NULL;
  if (why)
    return INVALID_AT(site, "this op cannot be pinned, since %s", why);
  if (!mlirOperationIsNull(heir))
    build_copy_shunt_attributes(site->op, heir);
  return NULL;
}

static shunt_status_t apply_rule(Site *site, const Rule *rule, const MlirValue *operands) {
  TRY(check_count(site, "operands", site->operand_count, rule->operand_count));
  TRY(check_count(site, "results", site->result_count, rule->result_count));
  const char *fault = describe_all(site, site->result_count, op_result, &site->results);
  if (fault)
    return UNSUPPORTED_AT(site, "%s", fault);
  TRY(check_place(site, rule));
  if ((fault = pins_check(site->at.arena, site->op)))
    return INVALID_AT(site, "%s", fault);
  for (int i = 0; i < site->operand_count; i++)
    site->operands[i].value = operands[i];
  site->data = rule->data;
  TRY(rule->handler(site));
  for (int i = 0; i < site->result_count; i++) {
    Tensor *result = &site->results[i];
    if (!shape_elements(&result->shape))
      result->value = build_zeros(&site->at, tensor_type(&site->at, result));
    bind(site->importer, op_result(site->op, i), result->value);
  }
  return pass_on_attributes(site);
}

// It holds the op's place among the uses, so that dead code is found as if the op were there.
static void build_placeholder(const Site *site, const MlirValue *operands, Finding *finding) {
  MlirType *types = NEW_ARRAY(site->at.arena, MlirType, site->result_count);
  for (int i = 0; i < site->result_count; i++) {
    Tensor result;
    types[i] = mlirValueGetType(op_result(site->op, i));
    if (!tensor_describe(site->at.arena, types[i], &result))
      types[i] = site->in_body && !result.shape.rank ? signless_type(&site->at, result.element)
                                                     : tensor_type(&site->at, &result);
  }
  OpParts parts = {placeholder_name, site->operand_count, site->result_count, .operands = operands,
                   .results = types};
  MlirOperation placeholder = build_op(&site->at, parts);
  for (int i = 0; i < site->result_count; i++)
    bind(site->importer, op_result(site->op, i), op_result(placeholder, i));
  map_put(&site->importer->findings_by_op, placeholder.ptr, FINDING_OF_PLACEHOLDER, finding);
  map_put(&site->importer->findings_by_op, placeholder.ptr, SOURCE_OF_PLACEHOLDER, site->op.ptr);

  int64_t has_effect = 0;
  attribute_integer(op_attribute(site->op, "has_side_effect"), &has_effect);
  bool is_only_effect = !site->result_count;
  if (finding && (has_effect || is_only_effect))
    finding->is_live = true;
}

static shunt_status_t import_op(const Site *parent, MlirOperation op) {
  Site site = {parent->importer,
               op,
               .at = parent->at,
               .in_body = parent->in_body,
               .operand_count = op_operand_count(op),
               .result_count = op_result_count(op)};
  site.at.location = mlirOperationGetLocation(op);
  site.importer->op_count++;
  MlirValue *operands;
  TRY(look_up_operands(&site, op, &operands));

  const Rule *rule = find_rule(&site);
  if (rule && describe_all(&site, site.operand_count, op_operand, &site.operands)) {
    build_placeholder(&site, operands, NULL); // The type is reported where it first appears.
    return NULL;
  }
  shunt_status_t status =
      rule ? apply_rule(&site, rule, operands) : UNSUPPORTED_AT(&site, "this op is not supported");
  if (shunt_status_code(status) != SHUNT_UNSUPPORTED || site.importer->op_count > SHUNT_MAX_OPS)
    return status;
  build_placeholder(&site, operands, importer_note(site.importer, op, status));
  return NULL;
}

static bool is_terminator(MlirOperation op) {
  static const char *const names[] = {"func.return",  "stablehlo.return", "linalg.yield",
                                      "tensor.yield", "scf.yield",        "scf.condition",
                                      "shunt.yield",  "tm_tensor.yield"};
  return op_is_any(op, names, COUNT_OF(names));
}

static void look_inside(Importer *importer, MlirOperation op, OpList *ops) {
  if (map_get(&importer->findings_by_op, op.ptr, SEARCHED))
    return;
  map_put(&importer->findings_by_op, op.ptr, SEARCHED, op.ptr);
  for (intptr_t i = 0; i < mlirOperationGetNumRegions(op); i++) {
    MlirBlock block = mlirRegionGetFirstBlock(mlirOperationGetRegion(op, i));
    if (block.ptr)
      FOR_EACH_OP (inner, block)
        if (!is_terminator(inner))
          PUSH(importer->arena, ops, inner);
  }
}

// The walk does not enter an op that it cannot take, such as a loop or a call over complex numbers.
static void note_unknown_ops_within(Importer *importer, MlirOperation outer) {
  OpList ops = {0};
  PUSH(importer->arena, &ops, outer);
  for (int i = 0; i < ops.count; i++) {
    Site site = {importer, ops.items[i], .at = build_before(importer->arena, ops.items[i])};
    if (i && !find_rule(&site))
      importer_note(importer, site.op, UNSUPPORTED_AT(&site, "this op is not supported"))->is_live =
          true;
    look_inside(importer, site.op, &ops);
    const char *name = attribute_string(importer->arena, op_attribute(site.op, "callee"));
    MlirOperation callee = {
        name ? map_get(&importer->functions, build_string_attribute(&site.at, name).ptr, 0) : NULL};
    if (callee.ptr)
      look_inside(importer, callee, &ops);
  }
}

void importer_keep(Importer *importer, MlirOperation op) {
  if (!op_is(op, placeholder_name))
    return;
  Finding *finding = map_get(&importer->findings_by_op, op.ptr, FINDING_OF_PLACEHOLDER);
  if (finding)
    finding->is_live = true;
  MlirOperation source = {map_get(&importer->findings_by_op, op.ptr, SOURCE_OF_PLACEHOLDER)};
  if (source.ptr)
    note_unknown_ops_within(importer, source);
}

static shunt_status_t walk_block(const Site *site, MlirBlock block, MlirOperation *out_terminator) {
  FOR_EACH_OP (op, block) {
    *out_terminator = op;
    if (is_terminator(op) && mlirOperationIsNull(op_after(op)))
      return NULL;
    if (site->importer->op_count > SHUNT_MAX_OPS)
      return UNSUPPORTED_AT(site, "more than %d ops, with loops unrolled, are not supported",
                            SHUNT_MAX_OPS);
    TRY(import_op(site, op));
  }
  return INVALID_AT(site, "its region does not end with a return");
}

static shunt_status_t only_block(const Site *site, MlirRegion region, MlirBlock *out_block) {
  *out_block = mlirRegionGetFirstBlock(region);
  if (mlirBlockIsNull(*out_block))
    return INVALID_AT(site, "its region is empty");
  if (!mlirBlockIsNull(mlirBlockGetNextInRegion(*out_block)))
    return UNSUPPORTED_AT(site, "a region of several blocks is not supported");
  return NULL;
}

shunt_status_t walk_region(const Site *site, MlirRegion region, const MlirValue *arguments,
                           MlirOperation *out_terminator, MlirValue **out_values) {
  Importer *importer = site->importer;
  MlirBlock block;
  TRY(only_block(site, region, &block));
  MlirOperation owner = mlirBlockGetParentOperation(block);
  if (op_is(owner, "func.func") &&
      (op_is_pinned(owner) || op_is_pinned(mlirOperationGetParentOperation(owner))))
    return INVALID_AT(site, "a function or a module cannot be pinned; pin its ops, or set a route");
  for (int i = 0; i < block_argument_count(block); i++)
    bind(importer, mlirBlockGetArgument(block, i), arguments[i]);
  TRY(walk_block(site, block, out_terminator));
  return look_up_operands(site, *out_terminator, out_values);
}

static shunt_status_t check_passed(const Site *site, const char *role, int index, MlirValue source,
                                   const Tensor *expected) {
  Tensor found;
  const char *fault = tensor_describe(site->at.arena, mlirValueGetType(source), &found);
  if (fault)
    return UNSUPPORTED_AT(site, "%s", fault);
  if (found.element == expected->element && shape_equal(&found.shape, &expected->shape))
    return NULL;
  return check_type(site, arena_format(site->at.arena, "%s %d of its body", role, index), &found,
                    expected->element, &expected->shape);
}

shunt_status_t inline_region(const Site *site, MlirRegion region, int argument_count,
                             const Tensor *arguments, int result_count, Tensor *results) {
  MlirBlock block;
  TRY(only_block(site, region, &block));
  TRY(check_count(site, "its body's arguments", block_argument_count(block), argument_count));
  MlirValue *values = NEW_ARRAY(site->at.arena, MlirValue, argument_count);
  for (int i = 0; i < argument_count; i++) {
    TRY(check_passed(site, "argument", i, mlirBlockGetArgument(block, i), &arguments[i]));
    values[i] = arguments[i].value;
  }
  MlirOperation terminator = {NULL};
  TRY(walk_region(site, region, values, &terminator, &values));
  TRY(check_count(site, "its body's results", op_operand_count(terminator), result_count));
  for (int i = 0; i < result_count; i++) {
    TRY(check_passed(site, "result", i, op_operand(terminator, i), &results[i]));
    results[i].value = values[i];
  }
  return NULL;
}

static Tensor *as_tensors(Arena *arena, int count, const Item *scalars) {
  Tensor *tensors = NEW_ARRAY(arena, Tensor, count);
  for (int i = 0; i < count; i++)
    tensors[i] = (Tensor){scalars[i].value, .element = scalars[i].type};
  return tensors;
}

shunt_status_t inline_scalar_region(const Site *site, int index, const IrBuilder *body,
                                    int argument_count, const Item *arguments, int result_count,
                                    Item *results) {
  if (index >= mlirOperationGetNumRegions(site->op))
    return INVALID_AT(site, "its region is missing");
  return inline_scalars(site, mlirOperationGetRegion(site->op, index), body, argument_count,
                        arguments, result_count, results);
}

shunt_status_t inline_scalars(const Site *site, MlirRegion region, const IrBuilder *body,
                              int argument_count, const Item *arguments, int result_count,
                              Item *results) {
  Site inside = *site;
  inside.at = *body;
  inside.in_body = true;
  Tensor *yields = as_tensors(body->arena, result_count, results);
  TRY(inline_region(&inside, region, argument_count,
                    as_tensors(body->arena, argument_count, arguments), result_count, yields));
  for (int i = 0; i < result_count; i++)
    results[i] = tensor_item(body, &yields[i]);
  return NULL;
}
