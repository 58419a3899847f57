#include "passes/pipeline.h"

#include <ctype.h>
#include <string.h>

#include "passes/ir/diagnostics.h"
#include "passes/ir/lost_pins.h"
#include "passes/upstream.h"
#include "support/numbers.h"
#include "support/spelling.h"
#include "support/strings.h"

// clang-format off
static const NamedPass passes[] = {
    {"shunt-import",    "Bring StableHLO and linalg to one vocabulary",         import_pass,    false},
    {"shunt-normalize", "Give ops the form that their tiled kernels take",      normalize_pass, true},
    {"shunt-fuse",      "Group ops into dispatches",                            fuse_pass,      true},
    {"shunt-plan",      "Choose each dispatch's route and config",              plan_pass,      true},
    {"shunt-buffers",   "Place the tensors that pass between dispatches",       buffers_pass,   true},
};
// clang-format on

static const char own_prefix[] = "shunt-";

const NamedPass *pipeline_pass_at(int index) {
  return index >= 0 && index < COUNT_OF(passes) ? &passes[index] : NULL;
}

const NamedPass *pipeline_pass_named(const char *name) {
  for (int i = 0; i < COUNT_OF(passes); i++)
    if (strcmp(passes[i].name, name) == 0)
      return &passes[i];
  return NULL;
}

Pipeline pipeline_whole(Arena *arena) {
  Pipeline pipeline = {0};
  for (int i = 0; i < COUNT_OF(passes); i++)
    PUSH(arena, &pipeline, passes[i]);
  return pipeline;
}

static const char *trimmed(Arena *arena, const char *start, const char *end) {
  while (start < end && isspace((unsigned char)*start))
    start++;
  while (start < end && isspace((unsigned char)end[-1]))
    end--;
  return arena_format(arena, "%.*s", (int)(end - start), start);
}

// The first comma or closing bracket outside all brackets and quotes, or the end of the text.
static const char *element_end(const char *text) {
  for (int depth = 0; *text; text++) {
    const char *closing_quote = strchr("\"'", *text) ? strchr(text + 1, *text) : NULL;
    if (closing_quote)
      text = closing_quote;
    else if (depth == 0 && strchr(",)}", *text))
      break;
    else
      depth += (strchr("({", *text) != NULL) - (strchr(")}", *text) != NULL);
  }
  return text;
}

static const char *element_name(Arena *arena, const char *element) {
  return trimmed(arena, element, element + strcspn(element, "({"));
}

static const char *without_anchor(Arena *arena, const char *text) {
  const char *name = element_name(arena, text), *open = strchr(text, '(');
  if (!open || (strcmp(name, "builtin.module") != 0 && strcmp(name, "any") != 0))
    return text;
  const char *close = element_end(open + 1);
  while (*close == ',')
    close = element_end(close + 1);
  return strcmp(close, ")") == 0 ? trimmed(arena, open + 1, close) : text;
}

static shunt_status_t unknown_own_pass(const char *name) {
  Suggestion nearest = {.typed = name};
  for (int i = 0; i < COUNT_OF(passes); i++)
    suggestion_offer(&nearest, passes[i].name);
  if (nearest.best)
    return FAILURE(USAGE, "unknown pass '%s'; did you mean '%s'?", name, nearest.best);
  return FAILURE(USAGE, "unknown pass '%s'", name);
}

static shunt_status_t parse_element(Arena *arena, MlirContext context, const char *element,
                                    NamedPass *out_pass) {
  const char *name = element_name(arena, element);
  const NamedPass *own = pipeline_pass_named(name);
  if (!*name)
    return FAILURE(USAGE, "the pipeline lacks a pass's name");
  if (own && strcmp(element, name) != 0)
    return FAILURE(USAGE, "'%s' takes no options of its own", name);
  if (!own && starts_with(name, own_prefix))
    return unknown_own_pass(name);
  if (!own && strstr(element, own_prefix))
    return FAILURE(USAGE, "Shunt's passes run on the whole module, so they cannot stand in '%s'",
                   element);
  *out_pass = own ? *own : (NamedPass){.name = element};
  return own ? NULL : upstream_check(context, element);
}

shunt_status_t pipeline_parse(Arena *arena, MlirContext context, const char *text,
                              Pipeline *out_pipeline) {
  *out_pipeline = (Pipeline){0};
  const char *start = without_anchor(arena, trimmed(arena, text, text + strlen(text)));
  for (bool more = *start; more;) {
    const char *end = element_end(start);
    if (*end && *end != ',')
      return FAILURE(USAGE, "the pipeline '%s' has a stray '%c'", text, *end);
    NamedPass pass;
    TRY(parse_element(arena, context, trimmed(arena, start, end), &pass));
    PUSH(arena, out_pipeline, pass);
    more = *end;
    start = end + 1;
  }
  return NULL;
}

shunt_status_t pipeline_run_pass(Arena *arena, const NamedPass *pass, MlirModule module,
                                 const Policy *policy) {
  WatchedPins pins = lost_pins_watch(arena, module);
  shunt_status_t status =
      pass->run ? pass->run(arena, module, policy) : upstream_run(arena, module, pass->name);
  lost_pins_record(arena, module, &pins);
  if (status || !pass->run)
    return status;
  return status_at(diagnosed_verify(arena, mlirModuleGetOperation(module), SHUNT_INTERNAL),
                   "%s left invalid IR, which is a bug in Shunt", pass->name);
}
