#include "compiler/module.h"

#include <mlir-c/RegisterEverything.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/excerpt.h"
#include "compiler/stage.h"
#include "passes/import/entry.h"
#include "passes/import/specialize/specialize.h"
#include "passes/ir/pins.h"
#include "passes/ir/query.h"
#include "passes/pipeline.h"
#include "passes/upstream.h"
#include "shunt/artifact.h"
#include "support/numbers.h"
#include "support/source_size.h"
#include "support/stack.h"

// The passes build ops of these. Any other dialect loads when a program names it.
static const char *const built_dialects[] = {"func", "arith", "math", "tensor", "linalg"};

static MlirContext create_context(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, /*threadingEnabled=*/false);
  mlirDialectRegistryDestroy(registry);
  mlirContextSetAllowUnregisteredDialects(context, true);
  for (int i = 0; i < COUNT_OF(built_dialects); i++)
    mlirContextGetOrLoadDialect(context, string_ref(built_dialects[i]));
  return context;
}

static shunt_status_t parse(Arena *arena, void *context) {
  Module *module = context;
  const Source *source = &module->source;
  const char *quoted = arena_format(arena, "\"%s", source->name);
  module->quotes_own_name = memmem(source->bytes, source->size, quoted, strlen(quoted));
  MlirModule parsed;
  TRY(syntax_parse(arena, module->context, *source, &parsed));
  module->ir = parsed;
  return NULL;
}

shunt_status_t shunt_module_parse(const char *name, const void *source, size_t size,
                                  shunt_options_t options, shunt_module_t *out_module) {
  *out_module = NULL;
  if (!name || (!source && size))
    return FAILURE(USAGE, "parsing takes a name and a source, neither of them NULL");
  TRY(source_check_size(name, size));
  if (shunt_is_artifact(source, size))
    return FAILURE(INVALID,
                   "%s: this is an artifact, which is compiled already; shunt-run and "
                   "shunt_artifact_load take it",
                   name);
  Module *module = calloc(1, sizeof *module + strlen(name) + 1 + size + 1);
  if (!module)
    return status_out_of_memory();
  char *bytes = stpcpy(module->storage, name) + 1;
  if (size)
    memcpy(bytes, source, size);
  module->source = (Source){module->storage, bytes, size, .first_line = 1,
                            .is_trusted = options_or_defaults(options)->values[CHOICE_BYTECODE]};

  Stage stage = stage_begin(options_or_defaults(options), "parse");
  module->context = create_context();
  shunt_status_t status = excerpt_attach(stack_scope(parse, module), &module->source);
  if (status) {
    shunt_module_destroy(module);
    return status;
  }
  stage_end(stage, NULL);
  *out_module = module;
  return NULL;
}

static shunt_status_t destroy_ir(Arena *arena __attribute__((unused)), void *context) {
  const Module *module = context;
  mlirModuleDestroy(module->ir);
  return NULL;
}

void shunt_module_destroy(shunt_module_t module) {
  if (!module)
    return;
  if (!mlirModuleIsNull(module->ir))
    shunt_status_destroy(stack_scope(destroy_ir, module));
  if (!module->borrows_context)
    mlirContextDestroy(module->context);
  free(module);
}

typedef struct Question {
  MlirModule ir;
  bool is_dynamic;
} Question;

static shunt_status_t find_dynamic_argument(Arena *arena, void *context) {
  Question *question = context;
  MlirOperation entry;
  TRY(entry_find(arena, question->ir, &entry));
  question->is_dynamic = specialize_dynamic_argument(entry) >= 0;
  return NULL;
}

bool shunt_module_is_dynamic(shunt_module_t module) {
  Question question = {module->ir, false};
  shunt_status_destroy(arena_scope(find_dynamic_argument, &question)); // Planning will report it.
  return question.is_dynamic;
}

shunt_status_t module_scope(const Module *module, ArenaBody *body, void *context) {
  shunt_status_t status = stack_scope(body, context);
  return module->quotes_own_name ? status : excerpt_attach(status, &module->source);
}

shunt_status_t module_apply_options(Arena *arena, MlirModule ir, const Options *options) {
  if (options->values[CHOICE_PINS])
    pins_drop(mlirModuleGetOperation(ir));
  return options->shapes ? specialize_arguments(arena, ir, options->shapes) : NULL;
}

typedef struct PassRequest {
  Module *module;
  const Options *options;
  const char *pipeline; // NULL for the whole.
  shunt_device_t device;
} PassRequest;

static shunt_status_t choose_policy(const PassRequest *request, Policy *out_policy) {
  bool planned;
  Policy recorded;
  TRY(plan_recorded_policy(request->module->ir, &planned, &recorded));
  return options_policy(request->options, planned ? &recorded : NULL, request->device, out_policy);
}

static shunt_status_t run_passes(Arena *arena, void *context) {
  const PassRequest *request = context;
  Module *module = request->module;
  Pipeline pipeline = pipeline_whole(arena);
  if (request->pipeline)
    TRY(pipeline_parse(arena, module->context, request->pipeline, &pipeline));

  TRY(module_apply_options(arena, module->ir, request->options));

  Policy policy = {0};
  for (int i = 0; i < pipeline.count && !policy.target.name; i++)
    if (pipeline.items[i].needs_target)
      TRY(choose_policy(request, &policy));

  for (int i = 0; i < pipeline.count; i++) {
    Stage stage = stage_begin(request->options, pipeline.items[i].name);
    TRY(pipeline_run_pass(arena, &pipeline.items[i], module->ir, &policy));
    stage_end(stage, module);
  }
  return NULL;
}

shunt_status_t shunt_module_plan(shunt_module_t module, shunt_options_t options,
                                 shunt_device_t device) {
  PassRequest request = {module, options_or_defaults(options), .device = device};
  return module_scope(module, run_passes, &request);
}

shunt_status_t shunt_module_run_passes(shunt_module_t module, const char *pipeline,
                                       shunt_options_t options) {
  PassRequest request = {module, options_or_defaults(options), .pipeline = pipeline};
  return module_scope(module, run_passes, &request);
}

const char *shunt_module_target(shunt_module_t module) {
  bool planned = false;
  Policy policy;
  shunt_status_t status = plan_recorded_policy(module->ir, &planned, &policy);
  const char *name = !status && planned ? policy.target.name : NULL;
  shunt_status_destroy(status);
  return name;
}

shunt_status_t module_read_plan(Arena *arena, const Module *module, const Options *options,
                                Plan *out_plan) {
  bool planned;
  Policy policy;
  TRY(plan_recorded_policy(module->ir, &planned, &policy));
  if (!planned)
    return FAILURE(USAGE, "there is no plan yet: run the passes up to shunt-buffers first");
  Stage stage = stage_begin(options, "read-plan");
  TRY(plan_read(arena, module->ir, out_plan));
  stage_end(stage, NULL);
  return NULL;
}

const char *shunt_pass_name(int index) {
  const NamedPass *pass = pipeline_pass_at(index);
  return pass ? pass->name : NULL;
}

const char *shunt_pass_summary(int index) {
  const NamedPass *pass = pipeline_pass_at(index);
  return pass ? pass->summary : NULL;
}

bool shunt_pass_exists(const char *name) {
  return pipeline_pass_named(name) || upstream_exists(name);
}

const char *shunt_version(void) {
  return SHUNT_VERSION;
}
