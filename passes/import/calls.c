// Calls, which are inlined, and ops that only annotate their operands.
#include <string.h>

#include "passes/import/contraction.h"
#include "passes/import/rules.h"
#include "passes/import/sort.h"
#include "passes/import/walk.h"

// `data` is the attribute that names the callee.
static shunt_status_t import_call(Site *site) {
  MlirRegion body = {NULL};
  TRY(find_callee_body(site, site->data, &body));
  return inline_region(site, body, site->operand_count, site->operands, site->result_count,
                       site->results);
}

// jax.export wraps a ragged dot so, and its decomposition is a dense product for each group.
static shunt_status_t import_composite(Site *site) {
  const char *name = attribute_string(site->at.arena, op_attribute(site->op, "name"));
  int64_t version = 0;
  attribute_integer(op_attribute(site->op, "version"), &version);
  bool is_ragged_dot = name && !strcmp(name, "chlo.ragged_dot") && version == 1 && !site->in_body &&
                       site->operand_count == 3 && site->result_count == 1;
  return is_ragged_dot ? import_ragged_dot(site) : import_call(site);
}

static shunt_status_t import_identity(Site *site) {
  if (site->operand_count != site->result_count)
    return INVALID_AT(site, "it must have as many results as operands");
  for (int i = 0; i < site->result_count; i++) {
    const Tensor *operand = &site->operands[i];
    TRY(check_type(site, "the result", &site->results[i], operand->element, &operand->shape));
    site->results[i].value = operand->value;
  }
  return NULL;
}

// On one device a sharding says nothing, and a value that may be offloaded can as well stay.
static shunt_status_t import_custom_call(Site *site) {
  static const char *const annotations[] = {"Sharding", "xla.sdy.FuncResultSharding",
                                            "LayoutConstraint", "annotate_device_placement"};
  const char *target = attribute_string(site->at.arena, op_attribute(site->op, "call_target_name"));
  if (!target)
    return INVALID_AT(site, "attribute call_target_name is missing");
  for (int i = 0; i < COUNT_OF(annotations); i++)
    if (!strcmp(target, annotations[i]))
      return import_identity(site);
  if (!strcmp(target, "ApproxTopK") && !site->in_body)
    return import_approx_top_k(site);
  return UNSUPPORTED_AT(site, "a call of @%s is not supported", target);
}

static shunt_status_t import_nothing(Site *site) {
  (void)site;
  return NULL;
}

const Rule call_rules[] = {
    {"func.call", import_call, ANY_COUNT, ANY_COUNT, ANYWHERE, "callee"},
    {"stablehlo.composite", import_composite, ANY_COUNT, ANY_COUNT, ANYWHERE, "decomposition"},
    {"stablehlo.custom_call", import_custom_call, ANY_COUNT, ANY_COUNT, ANYWHERE, NULL},
    {"stablehlo.optimization_barrier", import_identity, ANY_COUNT, ANY_COUNT, ANYWHERE, NULL},
    {"sdy.sharding_constraint", import_identity, 1, 1, ANYWHERE, NULL},
    {"sdy.reshard", import_identity, 1, 1, ANYWHERE, NULL},
    {"sdy.sharding_group", import_nothing, 1, 0, ANYWHERE, NULL},
    {"cf.assert", import_nothing, 1, 0, ANYWHERE, NULL},
    {0},
};
