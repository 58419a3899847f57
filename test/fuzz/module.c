#include "module.h"

#include "compiler/module.h"

enum { INPUTS_PER_CONTEXT = 500 }; // A context keeps every attribute that it has seen.

static MlirContext shared_context(void) {
  static shunt_module_t owner;
  static int uses;
  if (uses++ % INPUTS_PER_CONTEXT == 0) {
    shunt_module_destroy(owner);
    if (!accepted(shunt_module_parse("", "//", 2, NULL, &owner)))
      abort();
  }
  return owner->context;
}

static shunt_status_t parse(Arena *arena, void *context) {
  Module *module = context;
  return syntax_parse(arena, module->context, module->source, &module->ir);
}

shunt_module_t parse_input(const uint8_t *data, size_t size) {
  const char *text = (const char *)data;
  Module *module = malloc(sizeof *module);
  *module = (Module){shared_context(), .borrows_context = true,
                     .source = {"in", text, size, .first_line = 1}};
  if (accepted(module_scope(module, parse, module)))
    return module;
  shunt_module_destroy(module);
  return NULL;
}

bool emits(shunt_module_t module, shunt_format_t format, shunt_options_t options) {
  char *bytes;
  size_t size;
  bool emitted = accepted(shunt_module_emit(module, format, options, &bytes, &size));
  free(bytes);
  return emitted;
}
