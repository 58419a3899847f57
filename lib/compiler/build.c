#include "compiler/build.h"

#include "compiler/audit.h"
#include "compiler/plan/flow.h"
#include "compiler/plan/rule_notes.h"
#include "compiler/plan/tuning_notes.h"
#include "compiler/stage.h"
#include "passes/ir/lost_pins.h"
#include "passes/ir/query.h"

// No text of the user's goes into a symbol.
static void name_kernel(Build *build, const Dispatch *dispatch, const Step *step) {
  Arena *arena = build->arena;
  BuiltKernel *built = NEW(arena, BuiltKernel);
  built->symbol = arena_format(arena, "shunt_%s_%d", step->name, build->kernels.count);
  built->dispatch = dispatch;
  built->step = step;
  PUSH(arena, &build->kernels, (NamedKernel){built->symbol, step->kernel});
  PUSH(arena, &build->built, built);
  map_put(&build->by_step, step, 0, built);
}

static void note_target(Build *build) {
  const Target *target = &build->plan.policy.target;
  if (*target->unlisted)
    PUSH(build->arena, &build->notes,
         arena_format(build->arena,
                      "%s is not in Shunt's table of GPUs. It gets the kernels of %s, whose "
                      "instructions it has, and times as for the %s; a faster plan may exist",
                      target->unlisted, target->name, target->product));
}

static void note_lost_pins(Build *build, MlirModule ir) {
  MlirAttribute places = op_attribute(mlirModuleGetOperation(ir), LOST_PINS);
  bool is_list = places.ptr && mlirAttributeIsAArray(places);
  for (int i = 0; is_list && i < mlirArrayAttrGetNumElements(places); i++) {
    const char *place = attribute_string(build->arena, mlirArrayAttrGetElement(places, i));
    if (place)
      PUSH(build->arena, &build->notes,
           arena_format(build->arena,
                        "the pin at %s has no effect: its op was folded away, or nothing needs "
                        "its result",
                        place));
  }
}

Build build_of_plan(Arena *arena, const Plan *plan, const Options *options) {
  Build build = {.arena = arena, .options = options, .plan = *plan, .by_step = {.arena = arena}};
  for (int i = 0; i < plan->dispatches.count; i++) {
    const Dispatch *dispatch = &plan->dispatches.items[i];
    const Dispatch *first = &plan->dispatches.items[dispatch->first_alike];
    for (int j = 0; j < dispatch->schedule.steps.count; j++) {
      const Step *step = &dispatch->schedule.steps.items[j];
      if (first != dispatch)
        map_put(&build.by_step, step, 0, build_kernel(&build, &first->schedule.steps.items[j]));
      else if (step->kind == STEP_KERNEL)
        name_kernel(&build, dispatch, step);
    }
  }
  return build;
}

shunt_status_t build_begin(Arena *arena, const Module *module, const Options *options,
                           Build *out_build) {
  Plan plan;
  TRY(module_read_plan(arena, module, options, &plan));
  *out_build = build_of_plan(arena, &plan, options);
  note_target(out_build);
  if (flow_waits(&out_build->plan))
    PUSH(out_build->arena, &out_build->notes,
         "the host decides a loop or a branch, so a launch waits and no graph can capture it. The "
         "total time counts one trip of such a loop, and the slowest branch");
  note_lost_pins(out_build, module->ir);
  rule_notes_add(out_build);
  tuning_notes_add(out_build);
  bool audited = options->values[CHOICE_AUDIT] && out_build->kernels.count;
  return audited ? audit_build(out_build, audit_waivers) : NULL;
}

const BuiltKernel *build_kernel(const Build *build, const Step *step) {
  return map_get(&build->by_step, step, 0);
}

shunt_status_t build_code(Build *build, CodeFormat format, Code *out_code) {
  if (format == CODE_LOADABLE && build->plan.policy.target.vendor == VENDOR_NVIDIA)
    format = CODE_ASSEMBLY;
  if (format == CODE_ASSEMBLY && build->assembly.bytes) {
    *out_code = build->assembly;
    return NULL;
  }
  Stage stage = stage_begin(build->options, "codegen");
  TRY(codegen_emit(build->arena, &build->plan.policy.target, build->kernels.items,
                   build->kernels.count, format, out_code));
  stage_end(stage, NULL);
  if (format == CODE_ASSEMBLY)
    build->assembly = *out_code;
  return NULL;
}

double build_predicted_us(const Build *build) {
  return flow_predicted_us(&build->plan);
}
